@testable import Shop.Items

public typealias Cents = Int

protocol Priced {
    var price: Cents { get }
}

@MainActor
public final class Cart<T>: Priced
    where T: Equatable {
    public private(set) var items: [T] = []

    init?(items: [T]) {}

    class func total(tax: Int = 0) throws -> Cents {
        BODY("\(name("}")) {", #"raw " {"#)
        return 0
    }

    static func == (a: Cart, b: Cart) -> Bool { true }
}

enum Unit {
    case piece, gram
    #if DEBUG
    func `default`() {}
    #endif
}

extension Cart {
    subscript(index: Int) -> T { items[index] }
}
