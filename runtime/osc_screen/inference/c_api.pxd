"""The little that custom operators need of ONNX Runtime's C interface, whose header no wheel has.

The interface is a table of functions. ONNX Runtime promises only ever to append to it and to its
structures, and is asked for the version that these declarations follow.
"""

from libc.stdint cimport int64_t, uint32_t

cdef enum:
    API_VERSION = 16
    INVALID_ARGUMENT = 2    # an error code
    FLOAT32 = 1             # element types
    INT32 = 6

ctypedef void* Status    # NULL for success

cdef struct Api:    # The gaps hold the functions that we do not call.
    Status (*CreateStatus)(int code, const char* message) noexcept nogil
    void* entries_1_to_25[25]
    Status (*CreateCustomOpDomain)(const char* name, void** domain) noexcept nogil
    Status (*CustomOpDomain_Add)(void* domain, const void* op) noexcept nogil
    Status (*AddCustomOpDomain)(void* options, void* domain) noexcept nogil
    void* entries_29_to_50[22]
    Status (*GetTensorMutableData)(void* value, void** data) noexcept nogil
    void* entries_52_to_60[9]
    Status (*GetDimensionsCount)(void* shape, size_t* count) noexcept nogil
    Status (*GetDimensions)(void* shape, int64_t* sizes, size_t count) noexcept nogil
    void* entries_63_to_64[2]
    Status (*GetTensorTypeAndShape)(void* value, void** shape) noexcept nogil
    void* entries_66_to_89[24]
    Status (*KernelContext_GetInput)(void* context, size_t index, void** value) noexcept nogil
    Status (*KernelContext_GetOutput)(
        void* context, size_t index, const int64_t* sizes, size_t count, void** value
    ) noexcept nogil
    void* entries_92_to_98[7]
    void (*ReleaseTensorTypeAndShapeInfo)(void* shape) noexcept nogil

cdef struct ApiBase:
    const Api* (*GetApi)(uint32_t version) noexcept nogil

cdef struct CustomOp:    # The fields that are plain pointers stay NULL.
    uint32_t version
    void* CreateKernel
    const char* (*GetName)(const void* op) noexcept nogil
    const char* (*GetExecutionProviderType)(const void* op) noexcept nogil
    int (*GetInputType)(const void* op, size_t index) noexcept nogil
    size_t (*GetInputTypeCount)(const void* op) noexcept nogil
    int (*GetOutputType)(const void* op, size_t index) noexcept nogil
    size_t (*GetOutputTypeCount)(const void* op) noexcept nogil
    void* KernelCompute
    void (*KernelDestroy)(void* kernel) noexcept nogil
    int (*GetInputCharacteristic)(const void* op, size_t index) noexcept nogil
    int (*GetOutputCharacteristic)(const void* op, size_t index) noexcept nogil
    int (*GetInputMemoryType)(const void* op, size_t index) noexcept nogil
    void* for_variadic_arguments[4]
    Status (*CreateKernelV2)(const void* op, void* api, void* info, void** kernel) noexcept nogil
    Status (*KernelComputeV2)(void* kernel, void* context) noexcept nogil
    void* of_later_versions[16]
