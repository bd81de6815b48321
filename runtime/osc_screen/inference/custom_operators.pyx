"""Hands our kernels to ONNX Runtime, which loads this module's file as a library of operators.

ONNX Runtime checks the inputs' types, this module their shapes, and the kernels their indices.
"""

from libc.stdint cimport int64_t
from libc.string cimport memset
from libcpp.vector cimport vector

from osc_screen.inference.c_api cimport (
    API_VERSION, FLOAT32, INT32, INVALID_ARGUMENT, Api, ApiBase, CustomOp, Status,
)
from osc_screen.inference.kernel_parts cimport Array, Kernel
from osc_screen.inference.kernels cimport kernel_for

from osc_screen.inference.signatures import DOMAIN, SIGNATURES

cdef extern from *:
    """
    static void* (*register_operators)(void* options, const void* api_base);
    extern "C" Py_EXPORTED_SYMBOL void* RegisterCustomOps(void* options, const void* api_base) {
        return register_operators(options, api_base);
    }
    """
    Status (*register_operators)(void* options, const void* api_base) noexcept nogil

cdef enum:
    MOST_INPUTS = 13
    MOST_AXES = 8

cdef struct Argument:
    int element_type
    size_t rank
    int axes[2]    # numbers among the operator's axes

cdef struct Operator:
    CustomOp callbacks    # first, so that ONNX Runtime's pointer to it points to the whole
    const char* name
    Kernel kernel
    size_t input_count
    Argument inputs[MOST_INPUTS]
    Argument output
    int64_t sizes[MOST_AXES]    # of each axis, or -1 where that may vary

cdef vector[Operator] operators
cdef const Api* api
cdef void* domain
cdef list encoded_names = [name.encode() for name in (DOMAIN, *SIGNATURES)]
cdef const char* domain_name = encoded_names[0]


cdef Status read_input(
    void* context, size_t index, const Argument* expected, int64_t* sizes, Array* array
) noexcept nogil:
    """Describe an input in `array`, and compare its shape with `sizes`, which it adds to."""
    cdef void* value
    cdef void* shape
    cdef size_t axis, rank = 0
    cdef int64_t[2] found = [1, 1]
    cdef Status status = api.KernelContext_GetInput(context, index, &value)
    status = status or api.GetTensorMutableData(value, <void**>&array.data)
    status = status or api.GetTensorTypeAndShape(value, &shape)
    if status:
        return status
    api.GetDimensionsCount(shape, &rank)
    api.GetDimensions(shape, found, min(rank, <size_t>2))
    api.ReleaseTensorTypeAndShapeInfo(shape)
    if rank != expected.rank:
        return api.CreateStatus(INVALID_ARGUMENT, "an input has the wrong number of axes")
    for axis in range(rank):
        if sizes[expected.axes[axis]] not in (-1, found[axis]):
            return api.CreateStatus(INVALID_ARGUMENT, "an input has the wrong size")
        sizes[expected.axes[axis]] = found[axis]
    array.rows, array.columns = found[0], found[1]
    return NULL


cdef Status compute(void* kernel, void* context) noexcept nogil:
    cdef Operator op = (<Operator*>kernel)[0]    # a copy, whose sizes this call fills in
    cdef Array inputs[MOST_INPUTS]
    cdef Status status = NULL
    cdef void* value
    cdef void* output
    cdef size_t index
    for index in range(op.input_count):
        status = status or read_input(context, index, &op.inputs[index], op.sizes, &inputs[index])
    cdef int64_t[2] shape = [op.sizes[op.output.axes[0]], op.sizes[op.output.axes[1]]]
    status = status or api.KernelContext_GetOutput(context, 0, shape, 2, &value)
    status = status or api.GetTensorMutableData(value, &output)
    if status or op.kernel(inputs, output):
        return status
    return api.CreateStatus(INVALID_ARGUMENT, "an index is out of range")


cdef const char* name_of(const void* op) noexcept nogil:
    return (<const Operator*>op).name

cdef const char* provider_of(const void* op) noexcept nogil:
    return "CPUExecutionProvider"

cdef int input_type(const void* op, size_t index) noexcept nogil:
    return (<const Operator*>op).inputs[index].element_type

cdef size_t input_count(const void* op) noexcept nogil:
    return (<const Operator*>op).input_count

cdef int output_type(const void* op, size_t index) noexcept nogil:
    return FLOAT32

cdef size_t output_count(const void* op) noexcept nogil:
    return 1

cdef int the_default(const void* op, size_t index) noexcept nogil:
    """Every argument is required, and lies in ordinary memory."""
    return 0

cdef Status create_kernel(const void* op, void* api, void* info, void** kernel) noexcept nogil:
    kernel[0] = <void*>op    # a kernel has no state of its own
    return NULL

cdef void destroy_kernel(void* kernel) noexcept nogil:
    pass


cdef Argument argument_for(argument, list axes):
    cdef Argument made
    made.element_type = INT32 if argument.is_indices else FLOAT32
    made.rank = len(argument.axes)
    for number, axis in enumerate(argument.axes):
        made.axes[number] = axes.index(axis)
    return made


cdef Operator operator_for(bytes name, signature):
    cdef Operator op
    memset(&op, 0, sizeof(op))
    op.name, op.input_count = name, len(signature.inputs)
    axes = list({axis for arg in (*signature.inputs, signature.output) for axis in arg.axes})
    assert op.input_count <= MOST_INPUTS and len(axes) <= MOST_AXES
    for number, axis in enumerate(axes):
        op.sizes[number] = axis if isinstance(axis, int) else -1
    for number, argument in enumerate(signature.inputs):
        op.inputs[number] = argument_for(argument, axes)
    op.output = argument_for(signature.output, axes)

    cdef CustomOp* callbacks = &op.callbacks
    callbacks.version = API_VERSION
    callbacks.GetName, callbacks.GetExecutionProviderType = name_of, provider_of
    callbacks.GetInputType, callbacks.GetInputTypeCount = input_type, input_count
    callbacks.GetOutputType, callbacks.GetOutputTypeCount = output_type, output_count
    callbacks.GetInputCharacteristic = callbacks.GetOutputCharacteristic = the_default
    callbacks.GetInputMemoryType = the_default
    callbacks.CreateKernelV2, callbacks.KernelDestroy = create_kernel, destroy_kernel
    callbacks.KernelComputeV2 = compute
    return op


cdef Status add_domain(void* options, const void* api_base) noexcept nogil:
    """Add the operators to a session's options. Their domain is made once, and kept for good."""
    global api, domain
    cdef Status status = NULL
    cdef size_t number
    if domain == NULL:
        api = (<const ApiBase*>api_base).GetApi(API_VERSION)
        status = api.CreateCustomOpDomain(domain_name, &domain)
        for number in range(operators.size()):
            status = status or api.CustomOpDomain_Add(domain, &operators[number])
    return status or api.AddCustomOpDomain(options, domain)


def choose_kernels(int most_floats=16):
    """Use the fastest kernels, or those of a processor whose registers hold only 4 or 8 floats."""
    for number, name in enumerate(SIGNATURES):
        operators[number].kernel = kernel_for(name, most_floats)


for encoded_name, signature in zip(encoded_names[1:], SIGNATURES.values()):
    operators.push_back(operator_for(encoded_name, signature))
choose_kernels()
register_operators = add_domain
