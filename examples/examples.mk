TRACED = $(patsubst examples/%/workload.sh,%,$(wildcard examples/*/workload.sh))

.PHONY: profiles profile-shell $(TRACED:%=profile-%)

profiles: profile-shell $(TRACED:%=profile-%)

$(TRACED:%=profile-%): profile-%: $(BUILD)/snug
	@examples/profile.sh $< $* profiles/$*.json

profile-shell: $(BUILD)/generate-shell
	@$< profiles/shell/settings.json rules/shell.rules >$(BUILD)/shell.json
	@cp $(BUILD)/shell.json profiles/shell.json

test-build: $(BUILD)/generate-shell

$(BUILD)/generate-shell: profiles/shell/generate.c $(PART_OBJECTS)
	@echo "  compile $<"
	@$(COMPILE) -o $@ $^ $(LINK_LIBRARIES)
