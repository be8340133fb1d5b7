from memsweep.cli import main

main()
