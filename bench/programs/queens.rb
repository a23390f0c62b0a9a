# Counts the ways to place queens, through blocks and short-lived arrays.
def solutions(size, placed)
  return 1 if placed.size == size

  (0...size).sum do |column|
    safe = placed.each_with_index.none? do |other, row|
      other == column || (other - column).abs == placed.size - row
    end
    safe ? solutions(size, placed + [column]) : 0
  end
end

puts solutions(10, [])
