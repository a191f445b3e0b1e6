using Money = Shop.Money;

namespace Shop
{
    public delegate void Changed(int count);

    [Serializable]
    public sealed partial class Cart<T> : IPriced where T : new()
    {
        #region Don't touch
        const int Limit = 10;
        #endregion
        public int Size { get; private set; } = 0;
        public T this[int index] => items[index];

        public Cart() : base(0) { }

        public (int, int) Total<R>(int tax)
        {
            BODY(@"C:\ "" {", $"{tax} {{");
            return (0, 0);
        }

        public static bool operator ==(Cart<T> a, Cart<T> b) => true;
    }

    public record struct Line(int Count);
    enum Unit { Piece, Gram }
}
