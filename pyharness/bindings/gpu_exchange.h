#pragma once

#include "bindings.h"

// The two protocols by which Python's libraries share GPU memory.
namespace feedline::python {

/// `__dlpack_device__` of a tensor on a GPU.
py::tuple dlpack_device(const Tensor& tensor);

/// `__dlpack__` of a tensor on a GPU.
py::object to_dlpack(const Tensor& tensor, std::optional<std::intptr_t> stream,
                     const py::object& max_version, const py::object& dl_device,
                     std::optional<bool> copy);

/// `__cuda_array_interface__` of a tensor on a GPU.
py::dict cuda_array_interface(const Tensor& tensor);

/// Someone else's DLPack capsule, as its `__cuda_array_interface__` would be. The capsule is not
/// consumed, so it goes on owning the memory.
py::dict describe_dlpack(const py::capsule& capsule);

}  // namespace feedline::python
