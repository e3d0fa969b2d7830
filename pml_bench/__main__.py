"""`python -m pml_bench` is the `pml-bench` command."""

from pml_bench.cli import main

if __name__ == "__main__":
    main(prog_name="pml-bench")
