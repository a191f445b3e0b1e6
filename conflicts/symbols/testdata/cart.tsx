import React, {
  type FC,
} from "react"
export * from './items'

export const LIMIT = 10, { a, b: c } = load()
const quote = /["'{]/g

export interface Item {
  name: string
  price(tax: number): number
}

export type Id =
  | string
  | number

enum Unit { Piece, Gram }

@Component({ id: "cart" })
export class Cart<T extends { id: Id }> extends Base {
  #items: Map<string, T> = new Map()
  static create = async (id: Id) => new Cart()

  total(tax = 0): { cents: number } {
    BODY(`${this.#items.size > 1 ? `}` : "{"}`)
    return { cents: tax }
  }

  get size() {
    return 0
  }
}

export const View: FC = ({ items }) => (
  <ul title="it's {">
    1) Don't see http://example.com {items.map((i) => <Row key={i} />)}
  </ul>
)

const same = <T,>(value: T) => value

namespace Tax {
  export function round(cents: number): number;
}

export default function () {}
