// The part of MessagePack that the index files use.
#pragma once

#include "files.h"

#include <string_view>
#include <vector>

namespace forgeblas::kernel_library {

/// A flag, a whole number, a string, a list or a map. Its strings point into the file's bytes.
class Value {
  public:
    static Value parse(std::string_view bytes) {
        Value value(bytes, 0);
        require(bytes.empty());
        return value;
    }

    bool flag() const { return number(0, 1) == 1; }

    int number(int least, int most) const {
        require(kind_ == Kind::number && number_ >= least && number_ <= most);
        return static_cast<int>(number_);
    }

    std::string text() const {
        require(kind_ == Kind::text);
        return std::string(text_);
    }

    const std::vector<Value>& list() const {
        require(kind_ == Kind::list);
        return items_;
    }

    const Value& item(size_t index) const {
        require(index < list().size());
        return items_[index];
    }

    /// The value of a map's key, or null.
    const Value* find(std::string_view key) const {
        require(kind_ == Kind::map);
        for (size_t at = 0; at < items_.size(); at += 2) {
            if (items_[at].text_ == key) {
                return &items_[at + 1];
            }
        }
        return nullptr;
    }

    const Value& operator[](std::string_view key) const {
        const Value* value = find(key);
        require(value != nullptr);
        return *value;
    }

    static void require(bool condition) {
        if (!condition) {
            throw Unusable("the index is damaged, or was not written by forgeblas-generator");
        }
    }

  private:
    enum class Kind { number, text, list, map };

    static std::string_view take(std::string_view& rest, size_t size) {
        require(size <= rest.size());
        const std::string_view taken = rest.substr(0, size);
        rest.remove_prefix(size);
        return taken;
    }

    static int64_t big_endian(std::string_view& rest, size_t size) {
        int64_t number = 0;
        for (const char byte : take(rest, size)) {
            number = number << 8 | static_cast<unsigned char>(byte);
        }
        return number;
    }

    Value(std::string_view& rest, int depth) {
        constexpr int deepest = 32;
        require(depth < deepest);
        // `number_` first holds the length of what has one.
        const int64_t tag = big_endian(rest, 1);
        if (tag < 0x80) {
            number_ = tag;
        } else if (tag < 0xc0) {
            kind_ = tag < 0x90 ? Kind::map : tag < 0xa0 ? Kind::list : Kind::text;
            number_ = tag & (kind_ == Kind::text ? 0x1f : 0x0f);
        } else if (tag == 0xc2 || tag == 0xc3) {
            number_ = tag - 0xc2;
        } else if (tag >= 0xcc && tag <= 0xce) {
            number_ = big_endian(rest, size_t{1} << (tag - 0xcc));
        } else if (tag >= 0xd9 && tag <= 0xdb) {
            kind_ = Kind::text;
            number_ = big_endian(rest, size_t{1} << (tag - 0xd9));
        } else {
            require(tag >= 0xdc && tag <= 0xdf);
            kind_ = tag < 0xde ? Kind::list : Kind::map;
            number_ = big_endian(rest, tag % 2 == 0 ? 2 : 4);
        }
        if (kind_ == Kind::text) {
            text_ = take(rest, number_);
        } else if (kind_ != Kind::number) {
            for (int64_t left = kind_ == Kind::map ? 2 * number_ : number_; left > 0; --left) {
                items_.push_back(Value(rest, depth + 1));
            }
        }
    }

    Kind kind_ = Kind::number;
    int64_t number_ = 0;
    std::string_view text_;
    /// A map's keys and values alternate.
    std::vector<Value> items_;
};

} // namespace forgeblas::kernel_library
