#include "feedline/order.h"

#include <utility>

#include "bindings.h"

namespace feedline::python {

void bind_order(py::module_& module) {
  using Number = std::optional<std::int64_t>;
  using Array = py::array_t<double, py::array::c_style>;

  py::class_<Order>(module, "Order")
      .def(py::init([](Number seed, bool shuffle, const std::optional<Array>& weights,
                       bool balanced, Number epoch_size, Number rank, Number world_size) {
             Order order{seed, shuffle, Weights(), epoch_size, rank, world_size};
             if (balanced) order.weights = Weights::balanced();
             if (weights) {
               order.weights = Weights({weights->data(), weights->data() + weights->size()});
             }
             validate(order);
             return order;
           }),
           py::kw_only(), py::arg("seed"), py::arg("shuffle"), py::arg("weights"),
           py::arg("balanced"), py::arg("epoch_size"), py::arg("rank"), py::arg("world_size"))
      .def_readonly("seed", &Order::seed)
      .def_readonly("shuffle", &Order::shuffle)
      .def_readonly("epoch_size", &Order::epoch_size)
      .def_readonly("rank", &Order::rank)
      .def_readonly("world_size", &Order::world_size)
      .def_property_readonly("balanced",
                             [](const Order& self) { return self.weights.is_balanced(); })
      .def("copy_weights", [](const Order& self) {
        return Array(std::ssize(self.weights.values()), self.weights.values().data());
      });

  py::class_<OrderMeta>(module, "OrderMeta")
      .def_readonly("samples", &OrderMeta::samples)
      .def_readonly("rank", &OrderMeta::rank)
      .def_readonly("world_size", &OrderMeta::world_size)
      .def_readonly("shuffle", &OrderMeta::shuffle)
      .def_readonly("each_once", &OrderMeta::each_once);
}

}  // namespace feedline::python
