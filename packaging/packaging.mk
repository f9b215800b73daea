DEB_PACKAGES = git build-essential debhelper
# Whoever builds the package should say who they are.
DEBFULLNAME ?= The snug project
DEBEMAIL ?= snug@snug.invalid

RELEASE = snug-$(VERSION)
TARBALL = $(BUILD)/$(RELEASE).tar.gz
DEB_SOURCE = $(BUILD)/deb/$(RELEASE)
MAINTAINER = $(DEBFULLNAME) <$(DEBEMAIL)>

.PHONY: dist deb

test-build: $(BUILD)/snug-linked

# It shows dpkg-shlibdeps and the tests which libraries snug loads on demand.
$(BUILD)/snug-linked: $(LINKED_OBJECTS)
	@echo "  link    $@"
	@$(LINK) -o $@ $^ $(LINK_LIBRARIES)

# Both hold the last commit, not the working tree.
dist:
	@mkdir -p $(BUILD)
	git archive --prefix=$(RELEASE)/ -o $(TARBALL) HEAD

deb: dist
	rm -rf $(BUILD)/deb
	mkdir -p $(BUILD)/deb
	tar -C $(BUILD)/deb -xf $(TARBALL)
	cp -r $(DEB_SOURCE)/packaging/debian $(DEB_SOURCE)
	cp LICENSE $(DEB_SOURCE)/debian/copyright
	sed -i 's|@MAINTAINER@|$(MAINTAINER)|' $(DEB_SOURCE)/debian/control
	printf 'snug (%s) unstable; urgency=medium\n\n  * Release %s.\n\n -- %s  %s\n' \
		$(VERSION) $(VERSION) '$(MAINTAINER)' \
		"$$(date -R -d "@$$(git log -1 --format=%ct)")" >$(DEB_SOURCE)/debian/changelog
	cd $(DEB_SOURCE) && env -u MAKEFLAGS -u BUILD dpkg-buildpackage -b --no-sign
	mv $(BUILD)/deb/snug_*.deb $(BUILD)
