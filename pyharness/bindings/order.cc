#include "feedline/order.h"

#include <tuple>
#include <utility>

#include "bindings.h"

namespace feedline::python {

void bind_order(py::module_& module) {
  using Number = std::optional<std::int64_t>;
  using Array = py::array_t<double, py::array::c_style>;

  py::class_<Blocks>(module, "Blocks")
      .def(py::init([](std::int64_t size, Number lanes, Number window) {
        return Blocks{size, lanes.value_or(Blocks().lanes), window.value_or(Blocks().window)};
      }))
      .def_readonly("size", &Blocks::size)
      .def_readonly("lanes", &Blocks::lanes)
      .def_readonly("window", &Blocks::window);

  py::class_<Order>(module, "Order")
      .def(py::init([](Number seed, bool shuffle, const std::optional<Array>& weights,
                       bool balanced, Number epoch_size, Number rank, Number world_size,
                       std::optional<Blocks> blocks) {
             Order order{seed, shuffle, Weights(), epoch_size, rank, world_size, blocks};
             if (balanced) order.weights = Weights::balanced();
             if (weights) {
               order.weights = Weights({weights->data(), weights->data() + weights->size()});
             }
             validate(order);
             return order;
           }),
           py::kw_only(), py::arg("seed"), py::arg("shuffle"), py::arg("weights"),
           py::arg("balanced"), py::arg("epoch_size"), py::arg("rank"), py::arg("world_size"),
           py::arg("blocks"))
      .def_readonly("seed", &Order::seed)
      .def_readonly("shuffle", &Order::shuffle)
      .def_readonly("epoch_size", &Order::epoch_size)
      .def_readonly("rank", &Order::rank)
      .def_readonly("world_size", &Order::world_size)
      .def_readonly("blocks", &Order::blocks)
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

  using Labels = py::array_t<std::int32_t, py::array::c_style>;
  py::class_<Dealer>(module, "Dealer")
      .def(
          py::init([](Order order, std::int64_t rank, std::int64_t world_size, std::int64_t samples,
                      std::int64_t batch_size, bool drop_last, const Labels& labels) {
            order.rank = rank;
            order.world_size = world_size;
            return Dealer(order, samples, batch_size, drop_last,
                          std::span(labels.data(), labels.size()));
          }))
      .def("length", &Dealer::length)
      .def("fingerprint", &Dealer::fingerprint)
      .def("steps_left", &Dealer::steps_left)
      .def("has_a_row_each", &Dealer::has_a_row_each)
      .def("consumed_after_step", &Dealer::consumed_after_step)
      .def("step",
           [](const Dealer& self, std::uint64_t seed, std::int64_t epoch, std::int64_t consumed) {
             Dealer::Step step = self.step(seed, epoch, consumed);
             return std::tuple(step.first_place, step.place_stride, std::move(step.samples));
           });
}

}  // namespace feedline::python
