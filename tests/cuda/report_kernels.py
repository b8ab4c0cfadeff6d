"""Prints each kernel's registers, local memory and, for the dense kernels, SASS instructions for each element.

The count is that of the shortest path around the main loop that stores its elements, which is the path without
retries. Fails if a count exceeds its budget, or if a float32 loop has a call or accesses local memory.
"""

import heapq
import re
import subprocess
import sys
from dataclasses import dataclass

# By (sampler, value type, mode, element bytes), for sm_90.
BUDGETS = {
    ("Uniform", "float", 0, 4): 24,
    ("Uniform", "double", 0, 8): 45,
    ("Normal", "float", 0, 4): 49,
    ("Normal", "float", 0, 2): 55,
    ("Normal", "double", 0, 8): 213,
    ("Exponential", "float", 0, 4): 44,
    ("TruncatedNormal", "float", 0, 4): 57,
    ("Gamma", "float", 0, 4): 86,
    ("Gamma", "float", 1, 4): 174,
    ("Gamma", "double", 0, 8): 267,
    ("Integers", "unsigned int", 0, 4): 28,
    ("Bernoulli", "unsigned int", 0, 1): 30,
}
ELEMENT_BYTES = {"float": (4, 2), "double": (8,), "unsigned int": (4, 1), "unsigned long": (8,)}
STORE_SUFFIXES = {1: ".U8", 2: ".U16", 4: "", 8: ".64", 16: ".128"}
INSTRUCTION_BYTES = 16
WORDS_PER_BLOCK = 4
CALL_COST = 1000  # So that the path avoids the rare cases of division and square root.


@dataclass(frozen=True)
class Instruction:
    opcode: str
    successors: tuple[int, ...]


def parse_instructions(sass):
    instructions = []
    for predicate, opcode, operands in re.findall(r"/\*[0-9a-f]{4,}\*/\s+(@\S+ )?(\S+)([^;]*);", sass):
        is_conditional = predicate or (opcode.startswith("BRA") and "," in operands)
        successors = [len(instructions) + 1] if is_conditional or not re.match("BRA|BRX|EXIT|RET", opcode) else []
        if opcode.startswith("BRA"):
            successors.append(int(operands.rsplit("0x")[-1], 16) // INSTRUCTION_BYTES)
        instructions.append(Instruction(opcode, tuple(successors)))
    return instructions


def find_shortest_cycle(instructions, start):
    queue = [(1, successor, start) for successor in instructions[start].successors]
    predecessors = {}
    while queue and start not in predecessors:
        length, index, predecessor = heapq.heappop(queue)
        if index not in predecessors:
            predecessors[index] = predecessor
            for successor in instructions[index].successors:
                cost = CALL_COST if instructions[successor].opcode.startswith("CALL") else 1
                heapq.heappush(queue, (length + cost, successor, index))
    cycle = [start] if start in predecessors else []
    while cycle and predecessors[cycle[-1]] != start:
        cycle.append(predecessors[cycle[-1]])
    return [instructions[index].opcode for index in cycle]


def find_main_loop(instructions, store_bytes):
    store = "STG.E" + STORE_SUFFIXES[store_bytes]
    cycles = (find_shortest_cycle(instructions, i) for i, each in enumerate(instructions) if each.opcode == store)
    return min((cycle for cycle in cycles if cycle.count(store) == WORDS_PER_BLOCK), key=len, default=[])


def dump_functions(cuobjdump, option, library):
    dump = subprocess.check_output([cuobjdump, option, library], text=True)
    dump = re.sub(r"variate::(gpu::|cuda::)?", "", subprocess.check_output(["c++filt"], input=dump, text=True))
    parts = re.split(r"Function :? ?void RunKernel<(.*?) ?>\(.*", dump)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def main(cuobjdump, library):
    sass = dump_functions(cuobjdump, "--dump-sass", library)
    unchecked_budgets = dict(BUDGETS)
    failures = []
    print(f"{'kernel':72} registers  local bytes  instructions for each element")
    for name, usage in sorted(dump_functions(cuobjdump, "--dump-resource-usage", library).items()):
        register_count, stack_bytes = re.search(r"REG:(\d+) STACK:(\d+)", usage).groups()
        counts = []
        if dense := re.fullmatch(r"DenseDraw<(\w+), ([\w ]+)>::Body<(\d+), (\d+)>", name):
            sampler, value_type, mode, block_count = dense[1], dense[2], int(dense[3]), int(dense[4])
            instructions = parse_instructions(sass[name])
            for element_bytes in ELEMENT_BYTES[value_type]:
                loop = find_main_loop(instructions, element_bytes * block_count)
                count = len(loop) / (WORDS_PER_BLOCK * block_count)
                counts.append(f"{count:.0f} ({8 * element_bytes}-bit)" if loop else "-")
                budget = unchecked_budgets.pop((sampler, value_type, mode, element_bytes), None)
                if budget is not None and not 0 < round(count) <= budget:
                    failures.append(f"{name}: {count:.0f} instructions, with a budget of {budget}")
                if value_type == "float" and any(re.match("CALL|LDL|STL", opcode) for opcode in loop):
                    failures.append(f"{name}: its loop has a call or accesses local memory")
        print(f"{name:72} {register_count:>9} {stack_bytes:>12}  {', '.join(counts)}")
    failures += [f"there is no kernel for the budget {key}" for key in unchecked_budgets]
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main(*sys.argv[1:])
