CFLAGS = -O2 -g

all: build/words build/text.txt

build/words: words.c table.c table.h
	mkdir -p build
	$(CC) $(CFLAGS) $(CPPFLAGS) -o $@ words.c table.c

# 30,000 made-up words, of which 5,004 differ.
build/text.txt:
	mkdir -p build
	seq 30000 | awk '{ print $$1 * $$1 % 10007 }' | tr 0-9 a-j > $@

.PHONY: all
