# The checks of deploy/. `test-deploy` is the quick part; `deploy-check` needs root, and takes minutes.
.PHONY: test-deploy deploy-check deploy-tools lint-deploy

PROMETHEUS := $(VARIATE_TOOLS)/prometheus
PRIVATE_APT = apt-get -qq -o Dir::State::Lists=$(PROMETHEUS)/lists -o Dir::Cache=$(PROMETHEUS)/lists \
  -o APT::Sandbox::User=$$(id -un)
BASE_ROOT := $(VARIATE_TOOLS)/bookworm.tar
DEPLOY_PYTEST := env PATH="$(VARIATE_TOOLS)/helm/bin:$(VARIATE_TOOLS)/kubernetes/bin:$(PROMETHEUS)/usr/bin:$$PATH" \
  $(PYTHON) -m pytest -q -m deploy $(PYTEST_FLAGS)

# Unpacked, since installing Debian's package would start a service that listens on every interface.
$(PROMETHEUS)/usr/bin/promtool:
	mkdir -p $(PROMETHEUS)/lists/partial
	$(PRIVATE_APT) update
	cd $(PROMETHEUS) && $(PRIVATE_APT) download prometheus && dpkg-deb -x prometheus_*.deb . && rm -r lists *.deb

# A local base image, so that the check needs no image registry.
$(BASE_ROOT):
	@$(NEED) apt mmdebstrap
	mmdebstrap --quiet --variant=essential --format=tar bookworm $@.part && mv $@.part $@

deploy-tools: $(PROMETHEUS)/usr/bin/promtool $(VENV)/.packages
	@$(NEED) conda helm kubernetes-helm=4.2.0

test-deploy: build deploy-tools
	$(DEPLOY_PYTEST) tests/deploy

# The chart's arguments listen on every interface, so the checks run in a network that has only loopback.
deploy-check: release deploy-tools $(BASE_ROOT)
	@$(NEED) apt binutils buildah runc iproute2 openssl
	@$(NEED) conda kubernetes kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd=3.4.16
	VARIATE_BIN=$(CURDIR)/$(RELEASE)/bin VARIATE_BASE_ROOT=$(BASE_ROOT) \
	  unshare --net sh -c 'ip link set lo up && exec "$$@"' - $(DEPLOY_PYTEST) tests/deploy/{test,check}_*.py

lint: lint-deploy
lint-deploy: $(VENV)/.packages
	$(VENV)/bin/mypy --strict deploy/release/bundle.py
