require "json"

module Shop
  LIMIT = %w[a [b] end].freeze

  class Cart < Base
    alias store []=

    def total(tax = 0)
      BODY(:end, class: "#{name("}")} end")
      return 0 if tax.zero?
      text = <<~TEXT
        def not_a_symbol
      TEXT
      while text =~ /end'/ do text.chop! end
      items.each do |item|
        item.end
      end
    end

    def self.load path
      new
    end

    def size=(count); end
    private def empty? = size.zero?

    class << self
      def [](id) end
    end
  end
end
