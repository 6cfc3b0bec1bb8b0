"""What a piece of source means, without its layout, its comments and the wording of its messages."""

import ast
import re
from collections.abc import Callable, Iterator
from typing import Any

_LOGGING_CALL = re.compile(
    r"((self\.)?_*log(ger|ging)?(\.getLogger\(.*\))?\.(debug|info|warn|warning|error|exception|critical|log)"
    r"|warnings\.warn)",
    re.IGNORECASE,
)

Spelling = Callable[[list[str]], list[str]]  # how to write a name with its attributes, such as ["np", "ones"]


def meaning(node: Any, spell: Spelling, in_message: bool = False) -> Any:
    """A syntax tree as plain data. Unlike ast.dump's, it is the same under every Python."""
    if isinstance(node, list):
        return [each for item in node if (each := meaning(item, spell, in_message)) != []]
    if not isinstance(node, ast.AST):
        return ascii(node)
    match node:
        case ast.Import() | ast.ImportFrom() | ast.Expr(value=ast.Constant()):
            return []  # an import counts where its name is used
        case ast.Expr(value=ast.Call(func=function) as call) if _LOGGING_CALL.fullmatch(ast.unparse(function)):
            return _work_in_message(call, spell)
        case ast.Raise(exc=ast.Call(func=error) as call):
            return ["Raise", meaning(error, spell), _work_in_message(call, spell)]
        case ast.Constant(value=str()) | ast.JoinedStr() if in_message:
            return "text"
        case ast.Name() | ast.Attribute() if names := _dotted(node):
            return ["Name", *spell(names)]
    fields = {name: meaning(value, spell, in_message) for name, value in ast.iter_fields(node) if value is not None}
    return [type(node).__name__, {name: value for name, value in fields.items() if value != []}]


def _work_in_message(message: ast.Call, spell: Spelling) -> list[Any]:
    """Of a message's arguments only calls and assignments count, since they may do more than fill it in."""
    work = [each for argument in (*message.args, *message.keywords) for each in _outermost_work(argument)]
    return sorted((meaning(each, spell, in_message=True) for each in work), key=str)


def _outermost_work(node: ast.AST) -> Iterator[ast.AST]:
    if isinstance(node, ast.Call | ast.NamedExpr):
        yield node
    else:
        yield from (each for child in ast.iter_child_nodes(node) for each in _outermost_work(child))


def _dotted(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Attribute):
        return [*owner, node.attr] if (owner := _dotted(node.value)) else []
    return [node.id] if isinstance(node, ast.Name) else []
