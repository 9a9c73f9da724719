# Thin wrappers over Cargo, for projects that are built with make. See docs/make.md.

PREFIX ?= /usr/local
CARGO ?= cargo
CARGO_TARGET_DIR ?= target
PROFILE ?= release

# Cargo's folder for the profile. The recipes quote it, as it may have spaces.
built = $(CARGO_TARGET_DIR)/$(patsubst dev,debug,$(PROFILE))
cargo_build = $(CARGO) build --locked --profile $(PROFILE) --target-dir "$(CARGO_TARGET_DIR)"
version = $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
root = $(DESTDIR)$(PREFIX)

# Where each shell looks for completions, under `share`.
bash_completions = bash-completion/completions/cargo-cmc
fish_completions = fish/vendor_completions.d/cargo-cmc.fish
zsh_completions = zsh/site-functions/_cargo-cmc
completions = $(bash_completions) $(fish_completions) $(zsh_completions)

# Copies a file only if it differs, so that what depends on it is not rebuilt for nothing.
update = mkdir -p $(@D) && { cmp -s "$(1)" $@ || { cp "$(1)" $@.new && mv $@.new $@; }; }

.PHONY: all install uninstall clean FORCE

all: build/libcmc.a build/cargo-cmc build/share

build/libcmc.a: FORCE | build/include/cmc.h
	+$(cargo_build) -p libcmc
	@$(call update,$(built)/libcmc.a)

build/cargo-cmc: FORCE
	+$(cargo_build) -p cargo-cmc
	@$(call update,$(built)/cargo-cmc)

build/include/cmc.h: cmc-sys/include/cmc.h
	@$(call update,$<)

# The man pages and completions, laid out as they are installed.
build/share: build/cargo-cmc
	rm -rf $@ $@.new
	mkdir -p $(addprefix $@.new/,$(dir $(completions)))
	$< generate man $@.new/man/man1
	$< generate completions bash > $@.new/$(bash_completions)
	$< generate completions fish > $@.new/$(fish_completions)
	$< generate completions zsh > $@.new/$(zsh_completions)
	mv $@.new $@

install: all
	install -d "$(root)/bin" "$(root)/include" "$(root)/lib/pkgconfig" "$(root)/share/man/man1"
	install -m 755 build/cargo-cmc "$(root)/bin"
	install -m 644 build/include/cmc.h "$(root)/include"
	install -m 644 build/libcmc.a "$(root)/lib"
	install -m 644 build/share/man/man1/*.1 "$(root)/share/man/man1"
	for file in $(completions); do install -D -m 644 build/share/$$file "$(root)/share/$$file" || exit; done
	{ printf 'prefix=%s\n' "$(PREFIX)" | sed 's/ /\\ /g'; \
	  sed 's/@VERSION@/$(version)/' libcmc/cmc.pc.in; } > "$(root)/lib/pkgconfig/cmc.pc"

uninstall:
	rm -f "$(root)/bin/cargo-cmc" "$(root)/include/cmc.h" "$(root)/lib/libcmc.a" \
	  "$(root)/lib/pkgconfig/cmc.pc" "$(root)"/share/man/man1/cargo-cmc*.1 \
	  $(addprefix "$(root)"/share/,$(completions))

clean:
	rm -rf build
