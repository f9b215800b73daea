READY_MADE = $(patsubst examples/%/workload.sh,%,$(wildcard examples/*/workload.sh))

.PHONY: profiles $(READY_MADE:%=profile-%)

profiles: $(READY_MADE:%=profile-%)

$(READY_MADE:%=profile-%): profile-%: $(BUILD)/snug
	@examples/profile.sh $< $* profiles/$*.json
