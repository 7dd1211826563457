//! The native module of the Python package. It turns objects into models and results into objects.
//!
//! The public signatures and their defaults stand in `python/fewest`, which passes every argument by keyword.

mod arguments;
mod call;
mod command;
mod cover;
mod diagram;
mod elements;
mod function;
mod generate;
mod model;
mod objects;
mod plugin;
mod probe;
mod ranking;
mod run;
mod sample;
mod values;
mod witness;

use pyo3::prelude::*;

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(command::main, module)?)?;
    module.add_function(wrap_pyfunction!(cover::cover, module)?)?;
    module.add_function(wrap_pyfunction!(generate::generate, module)?)?;
    module.add_function(wrap_pyfunction!(generate::last_search_seconds, module)?)?;
    module.add_function(wrap_pyfunction!(ranking::order, module)?)?;
    module.add_function(wrap_pyfunction!(ranking::reduce, module)?)?;
    module.add_function(wrap_pyfunction!(run::run, module)?)?;
    module.add_function(wrap_pyfunction!(sample::sample, module)?)?;
    plugin::register(module)
}
