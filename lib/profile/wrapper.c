#include "lib/profile/wrapper.h"

#include "lib/profile/profile.h"

#define API_GROUP "security-profiles-operator.x-k8s.io"

struct search {
    json_object *found;
    size_t count;
};

static const char *text_of(const struct node *object, const char *key)
{
    json_object *value = node_member(object, key).value;

    return json_object_is_type(value, json_type_string)
               ? json_object_get_string(value)
               : "";
}

enum wrapper wrapper_of(json_object *document)
{
    const struct node root = node_root(document, "");
    bool resource = *text_of(&root, "apiVersion") && *text_of(&root, "kind");

    if (string_equal(text_of(&root, "kind"), "SeccompProfile") &&
        node_member(&root, "spec").value) {
        return WRAPPER_KUBERNETES;
    }
    if (node_member(&root, "defaultAction").value) {
        return WRAPPER_NONE;
    }
    if (resource || string_equal(text_of(&root, "kind"), "SeccompProfile")) {
        return WRAPPER_KUBERNETES;
    }
    return *text_of(&root, "ociVersion") ||
                   node_member(MEMBER(&root, "linux"), "seccomp").value
               ? WRAPPER_OCI
               : WRAPPER_NONE;
}

static void search_in(json_object *value, struct search *search)
{
    const struct node node = node_root(value, "");

    if (json_object_is_type(value, json_type_array)) {
        for (size_t i = 0; i < json_object_array_length(value); i++) {
            search_in(json_object_array_get_idx(value, i), search);
        }
    } else if (string_equal(text_of(&node, "kind"), "SeccompProfile")) {
        search->found = value;
        search->count++;
    } else if (value) {
        search_in(node_member(&node, "items").value, search);
    }
}

int wrapper_find_resource(json_object *manifest, const char *path,
                          json_object **ret_resource, struct error *error)
{
    struct search search = {0};

    search_in(manifest, &search);
    if (search.count == 0) {
        error_describe(error, 0,
                       "%s: this Kubernetes manifest has no SeccompProfile",
                       path);
        error_advise(error, "give the profile that its localhostProfile names, "
                            "or: kubectl get seccompprofile NAME -o yaml");
        return -EINVAL;
    }
    if (search.count > 1) {
        const struct node last = node_root(search.found, path);

        node_describe(&last, error, "this is the last of %zu SeccompProfiles",
                      search.count);
        error_advise(error, "put the one that you mean in a file of its own");
        return -EINVAL;
    }
    *ret_resource = search.found;
    return 0;
}

/* A cluster refuses or drops any other key, so snug must not act on one. */
static int check_resource_entry(const struct node *entry, void *context,
                                struct error *error)
{
    (void)context;
    return node_object(entry, KEYS("action", "errnoRet", "names", "args"),
                       error);
}

static int check_spec(const struct node *spec, struct error *error)
{
    const struct node base = node_member(spec, "baseProfileName");

    TRY(node_object(spec,
                    KEYS("defaultAction", "architectures", "flags", "syscalls",
                         "baseProfileName", "listenerPath", "listenerMetadata",
                         "state", "disabled"),
                    error));
    if (base.value && *json_object_get_string(base.value)) {
        node_describe(&base, error,
                      "the cluster adds the rules of \"%s\", which snug cannot "
                      "see",
                      json_object_get_string(base.value));
        error_advise(error, "copy its syscalls here and remove this key, or "
                            "give the merged file from a node's "
                            "/var/lib/kubelet/seccomp/operator");
        return -EINVAL;
    }
    return node_each(MEMBER(spec, "syscalls"), PROFILE_RULE_LIMIT,
                     check_resource_entry, NULL, error);
}

static int check_resource(const struct node *resource, notify_fn *warn,
                          struct error *error)
{
    static const char *const versions[] = {API_GROUP "/v1",
                                           API_GROUP "/v1beta1"};
    const struct node spec = node_member(resource, "spec");
    bool disabled = false;
    size_t version = 0;

    TRY(node_choice(MEMBER(resource, "apiVersion"), versions,
                    COUNT_OF(versions), &version, error));
    /* A slip in indenting would put the spec's rules here. */
    TRY(node_object(resource,
                    KEYS("apiVersion", "kind", "metadata", "spec", "status"),
                    error));
    TRY(check_spec(&spec, error));
    TRY(node_flag(MEMBER(&spec, "disabled"), &disabled, error));
    if (disabled || string_equal(text_of(&spec, "state"), "Disabled")) {
        node_describe(&spec, error, "the profile is disabled");
        warn("%s, so a cluster does not install it", error->message);
    }
    return 0;
}

static bool says_something(json_object *value)
{
    switch (json_object_get_type(value)) {
    case json_type_object:
        return json_object_object_length(value) > 0;
    case json_type_array:
        return json_object_array_length(value) > 0;
    default:
        return value && *json_object_get_string(value);
    }
}

static int reject_engine_keys(const struct node *object, void *context,
                              struct error *error)
{
    static const char *const keys[] = {"archMap", "name", "includes",
                                       "excludes"};

    (void)context;
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const struct node member = node_member(object, keys[i]);

        if (says_something(member.value)) {
            node_describe(&member, error,
                          "Docker reads this key, but a runtime ignores it in "
                          "a config.json");
            error_advise(error, "remove it, or give snug the Docker profile "
                                "that it came from");
            return -EINVAL;
        }
    }
    return 0;
}

static int check_config(const struct node *root, const struct node *seccomp,
                        struct error *error)
{
    if (!seccomp->value) {
        node_describe(root, error,
                      "this OCI config.json has no linux.seccomp, so its "
                      "container runs without a filter");
        error_advise(error, "make a profile with snug trace and snug gen");
        return -EINVAL;
    }
    TRY(reject_engine_keys(seccomp, NULL, error));
    return node_each(MEMBER(seccomp, "syscalls"), PROFILE_RULE_LIMIT,
                     reject_engine_keys, NULL, error);
}

int wrapper_open(json_object *document, const char *path, notify_fn *warn,
                 node_visit_fn *visit, void *context, struct error *error)
{
    struct node root = node_root(document, path);
    const struct node platform = node_member(&root, "linux");
    const struct node seccomp = node_member(&platform, "seccomp");

    switch (wrapper_of(document)) {
    case WRAPPER_KUBERNETES:
        TRY(wrapper_find_resource(document, path, &root.value, error));
        TRY(check_resource(&root, warn, error));
        return visit(MEMBER(&root, "spec"), context, error);
    case WRAPPER_OCI:
        TRY(check_config(&root, &seccomp, error));
        return visit(&seccomp, context, error);
    default:
        return visit(&root, context, error);
    }
}
