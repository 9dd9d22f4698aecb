// Ridge for C++. A call that is refused changes nothing and throws ridge::Error. Only one thread may use a runtime at a
// time. A handle that is `{}` is none.
#pragma once

#include <bit>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "ridge.h"

namespace ridge {
// ERROR KIND

struct Error : std::runtime_error {
    explicit Error(const std::string &message, ErrorKind kind = ErrorKind::BadArgument)
        : std::runtime_error(message), kind_(kind) {}

    ErrorKind kind() const noexcept { return kind_; }

private:
    ErrorKind kind_;
};
// TYPES

/// A world, with all that is kept beside it. Everything in it goes when it does.
class Runtime {
    std::unique_ptr<Ridge, decltype(&ridge_destroy)> ridge_{ridge_create(), ridge_destroy};

    void check(bool succeeded) const {
        if (!succeeded) throw Error(ridge_error(get()), static_cast<ErrorKind>(ridge_error_kind(get())));
    }

    static const char *text(const std::string &string) {
        if (string.find('\0') != std::string::npos) throw Error("a string has a zero in it");
        return string.c_str();
    }

    template <class T, class List> static std::vector<T> copy(List list) {
        std::vector<T> elements(list.count);
        for (size_t at = 0; at < list.count; at++) elements[at] = std::bit_cast<T>(list.data[at]);
        return elements;
    }

public:
    /// For the calls of the C header.
    Ridge *get() const { return ridge_.get(); }
    // METHODS
};

}
