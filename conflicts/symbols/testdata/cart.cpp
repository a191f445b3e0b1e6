#include "cart.h"
using namespace std;

namespace shop {

using Cents = int;

template <typename T = int>
class EXPORT Cart final : public Base<T> {
  Q_OBJECT
 public:
  explicit Cart(int size) : size_{size}, open_(true) {}
  ~Cart();
  bool operator==(const Cart& other) const;
  friend class Till;

 private:
  std::map<int, T> items_ GUARDED_BY(mutex_);
};

template <typename T>
Cents Cart<T>::Total(int tax) const {
  BODY(1'000, R"x(raw " })x");
  return tax;
}

}

TEST(Cart, Empty) {
}
