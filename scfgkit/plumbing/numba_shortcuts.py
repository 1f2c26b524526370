"""All that is used of numba beyond its documented interface. It makes compiling several times faster.

Only the process that compiles imports this, on any version of numba. If that process fails it is run again without.
"""

from functools import cache
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.codegen import JITCodeLibrary, JITCPUCodegen
from numba.core.typed_passes import InlineOverloads, NopythonRewrites
from numba.core.typing.templates import AttributeTemplate
from numba.core.untyped_passes import InlineClosureLikes
from numba.extending import infer_getattr, lower_getattr_generic, models, register_model

# Count no references to arrays, and make no way to call a subroutine from Python or C.
OPTIONS = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}

_modules: list[Any] = []


def _linked(modules: list[Any]) -> Any:
    """By halves, as each link reads all that it links into."""
    if len(modules) == 1:
        return modules[0]
    whole = _linked(modules[: len(modules) // 2])
    whole.link_in(_linked(modules[len(modules) // 2 :]))
    return whole


def _replace(owner: Any, **methods: Any) -> None:
    for name, method in methods.items():
        getattr(owner, name)  # so that one which has gone is noticed
        setattr(owner, name, method)


def _skip(*arguments: Any) -> bool:
    return False


# Left alone, numba would optimise and assemble each subroutine, and again within each of its callers.
_replace(JITCPUCodegen, set_env=_skip)
_replace(
    JITCodeLibrary,
    add_llvm_module=lambda library, module: _modules.append(module),
    get_llvm_str=lambda library: str(_linked(_modules)),
    get_pointer_to_function=lambda library, name: 0,
    finalize=_skip,
)
# These passes look for closures and for expressions on whole arrays, and a kernel has neither.
for _pass in (InlineClosureLikes, NopythonRewrites, InlineOverloads):
    _replace(_pass, run_pass=_skip)
# numba would work these out again for each index and each sum, in each round of inference.
_replace(BaseContext, get_abi_sizeof=cache(BaseContext.get_abi_sizeof))
_call_type = types.Function.get_call_type
_known_call_type = cache(lambda function, context, given, named: _call_type(function, context, given, dict(named)))
_replace(
    types.Function, get_call_type=lambda f, c, given, named: _known_call_type(f, c, (*given,), (*dict(named).items(),))
)


class Fields(types.Type):
    """A named tuple, passed by its address. numba's own would spell out all of its arrays wherever it is named."""

    def __init__(self, kinds: list[Any], named_tuple: Any) -> None:
        self.names, self.types = named_tuple._fields, tuple(kinds)
        super().__init__(f"{named_tuple.__name__}{abs(hash((self.names, self.types)))}")

    def made_of(self, context: Any, builder: Any, values: list[Any]) -> Any:
        whole = cgutils.alloca_once(builder, self.layout(context))
        for at, value in enumerate(values):
            builder.store(value, cgutils.gep_inbounds(builder, whole, 0, at))
        return builder.bitcast(whole, cgutils.voidptr_t)

    def layout(self, context: Any) -> Any:
        return ir.LiteralStructType([context.get_value_type(kind) for kind in self.types])


register_model(Fields)(models.OpaqueModel)


@infer_getattr
class _FieldTypes(AttributeTemplate):
    key = Fields

    def generic_resolve(self, fields: Fields, name: str) -> Any:
        return fields.types[fields.names.index(name)] if name in fields.names else None


@lower_getattr_generic(Fields)
def _field(context: Any, builder: Any, fields: Fields, address: Any, name: str) -> Any:
    whole = builder.bitcast(address, fields.layout(context).as_pointer())
    return builder.load(cgutils.gep_inbounds(builder, whole, 0, fields.names.index(name)))
