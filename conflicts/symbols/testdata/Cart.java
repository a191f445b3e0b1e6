package shop;

import static java.util.Objects.*;

@Entity(name = "cart")
public final class Cart<T> implements Priced {
    private static final int LOW = 1, HIGH = 2;
    private Map<String, T> items = new HashMap<>() {{ }};

    static { load(); }

    Cart() {}

    @Override
    public <R> List<R> total(int tax)
            throws IOException {
        BODY('{', """
            text }
            """);
        return null;
    }

    enum Unit {
        PIECE(1), GRAM(2) { };

        int scale() { return 1; }
    }

    record Line(int count) {}

    @interface Marked { int value() default 1; }
}
