# AMDGPU_GFXMODEL may hold several targets, as in gfx90a;gfx942.
TARGETS := $(addprefix --offload-arch=,$(subst ;, ,$(AMDGPU_GFXMODEL)))

relax: relax.cpp
	$(if $(TARGETS),,$(error AMDGPU_GFXMODEL is not set))
	hipcc -O2 -Wall -Wextra $(TARGETS) $< -o $@
