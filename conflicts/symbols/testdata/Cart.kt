@file:JvmName("Carts")
package shop

import kotlin.math.max as larger

const val LIMIT = 10

data class Cart<T>(val id: Int) : Priced {
    var size: Int = 0
        private set

    constructor() : this(0)

    override fun total(tax: Int): Int {
        BODY("${name("}")} {")
        return tax
    }

    companion object {
        fun `an empty cart`() = Cart<Int>(0)
    }
}

fun interface Priced {
    fun total(tax: Int): Int
}

enum class Unit { PIECE, GRAM; fun scale() = 1 }

fun <T> List<T>.second(): T =
    this[1]
