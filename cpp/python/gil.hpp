// Releasing and retaking the GIL, safely even while the interpreter exits.
#pragma once

#include <pybind11/pybind11.h>

#include <chrono>
#include <thread>
#include <utility>

namespace recapture {

// Before 3.14, Python ends a daemon thread that asks for the GIL at exit by unwinding its stack,
// which aborts the process. This stops the thread instead, as 3.14 does. `call` must not throw.
template <class Call>
[[gnu::noinline]] void or_sleep_until_exit(Call call) {
  struct Guard {
    ~Guard() {
      while (!returned) std::this_thread::sleep_for(std::chrono::hours(1));
    }
    bool returned = false;
  } guard;
  call();
  guard.returned = true;
}

class Unlocked {
 public:
  Unlocked() { state = own = PyEval_SaveThread(); }
  Unlocked(const Unlocked&) = delete;
  ~Unlocked() {
    state = nullptr;
    or_sleep_until_exit([this] { PyEval_RestoreThread(own); });
  }

  // Runs signal handlers and then `check`, and passes on what they raise.
  static void interrupt(PyObject* check) {
    PyThreadState* const saved = std::exchange(state, nullptr);
    if (!saved) return;  // The call is too short to have released the GIL.
    PyObject* result = nullptr;
    or_sleep_until_exit([&] {
      PyEval_RestoreThread(saved);
      if (PyErr_CheckSignals() == 0)
        result = check ? PyObject_CallNoArgs(check) : Py_NewRef(Py_None);
    });
    Py_XDECREF(result);
    const struct Release {
      ~Release() { state = PyEval_SaveThread(); }
    } release;
    if (!result) throw pybind11::error_already_set();
  }

 private:
  static inline thread_local PyThreadState* state = nullptr;  // While this thread is unlocked.
  PyThreadState* own;
};

}  // namespace recapture
