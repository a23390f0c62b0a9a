# Counts words, and the vowels in them.
{
    for (i = 1; i <= NF; i++) {
        word = $i
        if (!seen[word]++)
            distinct++
        vowels += gsub(/[aeiou]/, "", word)
    }
}
END { print distinct, vowels }
