# The build that ships: current gRPC, the CUDA kernels, and a compiler of its own. See deploy/release/packages.txt.
.PHONY: release release-tools

RELEASE := build/release
RELEASE_TREE := build/release-tree
RELEASE_PINS := deploy/release/packages.txt
BUNDLE := python3 deploy/release/bundle.py --tools $(VARIATE_TOOLS)/release --pins $(RELEASE_PINS)

# $(call install-pinned,ENVIRONMENT,PINS,TREE) installs the compiler and PINS. A changed pin can change any header,
# whatever its modification time, so it starts a clean build in TREE.
define install-pinned
@$(NEED) apt ninja-build pkg-config
@$(NEED) conda $(1) $$(sed 's/#.*//' deploy/release/compiler.txt $(2))
@specs=$$(cat $(VARIATE_TOOLS)/{$(1),cuda}/.specs); [[ -f $(3)/pins && $$(<$(3)/pins) == "$$specs" ]] || \
  { rm -rf $(3); mkdir -p $(3); echo "$$specs" >$(3)/pins; }
endef

release-tools: cuda-tools
	$(call install-pinned,release,$(RELEASE_PINS),$(RELEASE_TREE))

release: release-tools
	@cmake --preset release --log-level=WARNING $(CMAKE_FLAGS)
	cmake --build $(RELEASE_TREE) -j $(JOBS) --target variate-server variate_command
	$(BUNDLE) --out $(RELEASE) $(RELEASE_TREE)/bin/{variate-server,variate}
