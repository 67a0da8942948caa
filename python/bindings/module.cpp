#include <system_error>

#include "bindings.hpp"
#include "shallow/core/error.hpp"

namespace shallow::python {
namespace {

/// The arrays are C-contiguous and of this machine's byte order. They are not copied.
Arrays refer_to(const std::map<std::string, py::array>& named) {
  auto arrays = std::make_shared<MemoryArrays>();
  for (const auto& [name, array] : named) {
    ArrayHeader header{array.dtype().kind(), array.itemsize()};
    header.shape.assign(array.shape(), array.shape() + array.ndim());
    const auto release = [owner = py::object(array).release()](const char* /*items*/) {
      const py::gil_scoped_acquire lock;
      owner.dec_ref();
    };
    arrays->add(name, header, {static_cast<const char*>(array.data()), release});
  }
  return arrays;
}

py::handle input_error;

/// A message may hold a path, which need not be UTF-8.
py::str message_of(const std::exception& error) {
  return py::bytes(error.what()).attr("decode")("utf-8", "backslashreplace");
}

void translate(std::exception_ptr thrown) try {
  std::rethrow_exception(std::move(thrown));
} catch (const InputError& error) {
  const py::object with_keywords = py::module_::import("shallow._messages").attr("with_keywords");
  py::set_error(input_error, with_keywords(message_of(error)));
} catch (const std::system_error& error) {
  py::set_error(PyExc_OSError, py::make_tuple(error.code().value(), message_of(error)));
}

}  // namespace
}  // namespace shallow::python

// NOLINTNEXTLINE
PYBIND11_MODULE(_core, module) {
  using namespace shallow;
  using namespace shallow::python;
  module.attr("version") = SHALLOW_VERSION;
  module.attr("InputError") = input_error = PyErr_NewExceptionWithDoc(
      "shallow.InputError", "A fault in the data or the options. The message names its cause.",
      PyExc_ValueError, nullptr);
  py::register_local_exception_translator(translate);
  py::class_<MemoryArrays, Arrays>(module, "Arrays").def(py::init(&refer_to));
  bind_host(module);
  bind_function(module);
  bind_runs(module);
  bind_methods(module);
}
