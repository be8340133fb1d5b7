"""Joins the package to Snakemake: what the Snakefile asks, and the steps that its rules run."""
