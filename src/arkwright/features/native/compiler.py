"""Run as a program, compiles the kernel for a processor and prints the object file."""

import sys

import llvmlite.binding as llvm

from arkwright.features.native.machine_code import ENTRIES, ENTRY_PREFIX, Processor, target_machine


def compile_kernel(processor: Processor) -> bytes:
    """An object file that needs nothing of Numba or Python."""
    from arkwright.features.native import kernel

    parts, names = [], [ENTRY_PREFIX + entry for entry in ENTRIES]
    for entry, name in zip(ENTRIES, names, strict=True):
        function = getattr(kernel, entry)
        parts.append(llvm.parse_assembly(function.inspect_llvm()))
        parts[-1].get_function(function.native_name).name = name
    module = parts[0]
    for part in parts[1:]:
        module.link_in(part)
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name not in names:
            value.linkage = "internal"
    # With the rest private, LLVM sees that nothing raises, and drops Numba's error handling.
    tuning = llvm.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_vectorization = tuning.slp_vectorization = False
    machine = target_machine(processor)
    builder = llvm.create_pass_builder(machine, tuning)
    builder.getModulePassManager().run(module, builder)
    outside = [f.name for f in module.functions if f.is_declaration and f.name[:5] != "llvm."]
    if outside:
        raise RuntimeError(f"The feature kernel must stand alone, but it calls {outside}")
    return machine.emit_object(module)


if __name__ == "__main__":
    # Numba imports SciPy wherever it is installed, and the kernel has no use for it.
    sys.modules["scipy"] = None  # type: ignore[assignment]
    # As text on the last line, because start-up hooks may have printed too.
    print("\n" + compile_kernel(Processor(*sys.argv[1:])).hex())
