"""A recorded graph as the body of a C function, under the names that the Python source uses."""

import textwrap
from collections import Counter
from collections.abc import Iterator

import numpy as np

from lowgate.interop.c.graph import ATOM, C_TYPES, OPERATIONS, UNARY, Graph, Node

WIDTH = 100
LONGEST_EXPRESSION = 140  # characters, past which a part gets a variable of its own
# The keywords of C up to C23 and of C++, which may compile the file too; then the file's own names.
RESERVED = (
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl "
    "concept const const_cast consteval constexpr constinit continue decltype default delete do "
    "double else enum explicit export extern false float for friend goto if inline int long "
    "mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public "
    "register requires restrict return short signed sizeof static struct switch template this "
    "throw true try typedef typeid typename typeof union unsigned using virtual void volatile "
    "while xor xor_eq i j larger smaller sign_of t "
)


class Names:
    """Each is handed out once."""

    def __init__(self, *taken: str) -> None:
        self._taken = {*RESERVED.split(), *taken}

    def new(self, wish: str) -> str:
        candidates = (wish if count == 1 else f"{wish}{count}" for count in range(1, 10**6))
        name = next(each for each in candidates if each not in self._taken)
        self._taken.add(name)
        return name


def literal(value: np.ndarray | np.generic) -> str:
    """The shortest that gives the same bits."""
    if value.dtype.kind == "f":
        return f"{np.float32(value)!s}f"
    return f"{int(value)}{'u' * (value.dtype.kind == 'u')}"


def initializer(values: np.ndarray) -> str:
    """Of a constant array of one or more dimensions."""
    if values.ndim > 1:
        rows = textwrap.indent(",\n".join(map(initializer, values)), "    ")
        return f"{{\n{rows}\n}}"
    return textwrap.fill(f"{{{', '.join(map(literal, values))}}}", WIDTH - 8, subsequent_indent=" ")


class Function:
    """The `tables` of constants and the `body` of one function."""

    def __init__(self, graph: Graph, results: dict[str, np.ndarray], table_names: Names) -> None:
        """`results` gives the nodes to store in each of its output arrays."""
        self.tables: list[str] = []
        inputs = {node.detail: node for node in graph.nodes if node.kind == "input"}
        self._names, self._table_names = Names(*inputs, *results), table_names
        self._texts: dict[Node, tuple[str, int]] = {}  # each value's, with how tightly it binds
        stored = [node for nodes in results.values() for node in nodes.ravel()]
        self._uses, self._indexed = Counter(stored), set[Node]()
        for node in reversed(graph.nodes):
            if self._uses[node]:
                self._uses.update(node.operands)
                if node.kind not in OPERATIONS:
                    self._indexed.update(each for each in node.operands if each.size)

        lines, place = [f"(void){name};" for name, n in inputs.items() if not self._uses[n]], None
        for node in filter(self._uses.__getitem__, graph.nodes):
            statements = list(self._statements(node))
            if statements and node.place and node.place != place:
                lines += ["", f"/* {(place := node.place)} */"]
            lines += statements
        lines.append("")
        for name, nodes in results.items():
            lines += [
                f"{name}[{row}] = {self._texts[n][0]};" for row, n in enumerate(nodes.ravel())
            ]
            lines += [f"(void){name};"] * (not nodes.size)
        self.body = "\n".join(map(_wrapped, lines)).strip("\n")

    def _statements(self, node: Node) -> Iterator[str]:
        """It also notes how later statements refer to the node. Arrays are read at `[i]`."""
        kind, operands, c_type = node.kind, node.operands, C_TYPES[node.dtype]
        if kind == "constant" and not node.size:
            self._texts[node] = (
                literal(node.detail),
                UNARY - 1 if np.signbit(node.detail * 1.0) else ATOM,
            )
        elif kind == "constant":
            name = self._table_names.new("WEIGHTS" if node.detail.ndim > 1 else "TABLE")
            sizes = "".join(f"[{size}]" for size in node.detail.shape)
            self.tables.append(f"static const {c_type} {name}{sizes} = {initializer(node.detail)};")
            self._texts[node] = f"{name}[i]", ATOM
        elif kind == "input":
            self._texts[node] = f"{node.detail}[i]", ATOM
        elif kind == "pack":
            name, parts = self._variable(node), (self._texts[each][0] for each in operands)
            yield f"const {c_type} {name}[{node.size}] = {{{', '.join(parts)}}};"
        elif kind in ("sum", "product"):
            yield from self._loops(node)
        else:
            text, _ = self._texts[node] = self._expression(node)
            shared = self._uses[node] > 1 and kind != "element"
            if shared or node.name or node in self._indexed or len(text) > LONGEST_EXPRESSION:
                name = self._variable(node)
                if not node.size:
                    yield f"const {c_type} {name} = {text};"
                    return
                yield f"{c_type} {name}[{node.size}];"
                yield f"for (int i = 0; i < {node.size}; i++) {name}[i] = {text};"

    def _loops(self, node: Node) -> Iterator[str]:
        *weights, values = (self._texts[each][0] for each in node.operands)
        name, each = self._variable(node), f"for (int i = 0; i < {node.operands[-1].size}; i++)"
        if node.kind == "sum":
            yield f"float {name} = 0.0f;"
            yield f"{each} {name} += {values};"
            return
        # In this order a compiler may use vector instructions without reordering any sum.
        yield f"float {name}[{node.size}] = {{0.0f}};"
        yield each
        yield f"    for (int j = 0; j < {node.size}; j++) {name}[j] += {weights[0]}[j] * {values};"

    def _variable(self, node: Node) -> str:
        name = self._names.new(
            node.name or {"product": "product", "pack": "array"}.get(node.kind, "t")
        )
        self._texts[node] = f"{name}[i]" if node.size else name, ATOM
        return name

    def _expression(self, node: Node) -> tuple[str, int]:
        first = self._texts[node.operands[0]]
        if node.kind == "element":
            return first[0].replace("[i]", f"[{node.detail}]"), ATOM
        if node.kind == "cast":
            return f"({C_TYPES[node.dtype]}){_within(*first, ATOM)}", UNARY
        pattern, binding, _ = OPERATIONS[node.kind]
        # Floating-point sums do not associate, so only a left operand may bind as loosely.
        left = binding if binding in (12, 13) else binding + 1
        needs = [0] * 3 if binding == ATOM else [left, binding + 1, binding + 1]
        parts = (
            _within(*self._texts[n], need) for n, need in zip(node.operands, needs, strict=False)
        )
        return pattern.format(*parts), binding


def _within(text: str, binding: int, needed: int) -> str:
    return text if binding >= needed else f"({text})"


def _wrapped(line: str) -> str:
    indents = {"initial_indent": " " * 4, "subsequent_indent": " " * 8}
    return textwrap.fill(line, WIDTH, break_long_words=False, break_on_hyphens=False, **indents)  # type: ignore[arg-type]
