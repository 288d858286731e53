#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>

namespace allot {

/// A set of small numbers. Unlike std::bitset it can be ordered, and iterated in ascending order.
template <size_t Capacity>
class Bits {
  static constexpr size_t word_size = 64;

 public:
  static constexpr size_t capacity = Capacity;

  class Iterator {
   public:
    Iterator(const Bits& bits, size_t at) : bits_(&bits), at_(at) {}
    size_t operator*() const { return at_; }
    Iterator& operator++() {
      at_ = bits_->first_from(at_ + 1);
      return *this;
    }
    bool operator==(const Iterator&) const = default;

   private:
    const Bits* bits_;
    size_t at_;
  };

  void set(size_t bit, bool value = true) {
    const std::uint64_t mask = std::uint64_t{1} << (bit % word_size);
    std::uint64_t& word = words_[bit / word_size];
    word = value ? word | mask : word & ~mask;
  }

  [[nodiscard]] bool has(size_t bit) const { return ((words_[bit / word_size] >> (bit % word_size)) & 1U) != 0; }
  [[nodiscard]] bool empty() const { return std::ranges::all_of(words_, std::logical_not{}); }

  [[nodiscard]] size_t size() const {
    size_t total = 0;
    for (const std::uint64_t word : words_) total += word == 0 ? 0 : std::popcount(word);  // A call, on plain x86-64.
    return total;
  }

  [[nodiscard]] Iterator begin() const { return {*this, first_from(0)}; }
  [[nodiscard]] Iterator end() const { return {*this, Capacity}; }

  friend Bits operator&(Bits a, const Bits& b) {
    for (size_t i = 0; i < a.words_.size(); ++i) a.words_[i] &= b.words_[i];
    return a;
  }

  [[nodiscard]] Bits without(const Bits& other) const {
    Bits rest = *this;
    for (size_t i = 0; i < words_.size(); ++i) rest.words_[i] &= ~other.words_[i];
    return rest;
  }

  auto operator<=>(const Bits&) const = default;

 private:
  [[nodiscard]] size_t first_from(size_t bit) const {
    for (; bit < Capacity; bit += word_size - bit % word_size) {
      const std::uint64_t rest = words_[bit / word_size] >> (bit % word_size);
      if (rest != 0) return bit + std::countr_zero(rest);
    }
    return Capacity;
  }

  std::array<std::uint64_t, Capacity / word_size> words_{};
};

}  // namespace allot
