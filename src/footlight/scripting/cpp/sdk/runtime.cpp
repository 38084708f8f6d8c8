// The part of every script library that the engine calls. cpp/runtime.py is the other side.
#include <chrono>
#include <csetjmp>
#include <csignal>
#include <cstdarg>
#include <cstring>
#include <map>
#include <set>
#include <unordered_map>

#include "glue.h"

#ifdef _WIN32
#define EXPORT extern "C" __declspec(dllexport)
#else
#define EXPORT extern "C" __attribute__((visibility("default")))
#endif

namespace doriax::detail {
namespace {

struct Host {
    void (*call)(int function, Slot* slots, const char* file, int line);
    int (*join)(int signal, Entity entity, const char* file, int line);
    void (*leave)(int run);
    void (*fault)(const char* message, const char* file, int line);
    std::uint64_t (*key)(Entity entity);
    bool (*read)(void* store, std::uint64_t key, int part, float* values);
    bool (*write)(void* store, std::uint64_t key, int part, const float* values);
    void* store;
};

using Owner = std::uintptr_t;  // An EntityObject's address, or a script's number while it is constructed.
using Key = std::pair<int, Entity>;

struct Subscription {
    Callback action;
    Owner owner;
    SourceLocation here;
    bool live;
    int run;
    Key key;
    std::string tag;
    std::uint64_t serial;
};
using SubscriptionPtr = std::shared_ptr<Subscription>;

struct Run {
    Decode decode;
    std::size_t live;
    std::vector<SubscriptionPtr> list;
};

struct Link {
    EntityObject* target;
    std::unique_ptr<EntityObject> owned;
};

struct Mirror {
    TransformFields* fields;
    TransformFields last;
};

struct State {
    Host* host = nullptr;
    unsigned scene_number = 0;
    std::uint64_t serial = 0;
    int depth = 0;
    bool quiet = false;
    Owner current = 0;
    std::map<Key, std::unordered_map<std::string, SubscriptionPtr>> channels;
    std::unordered_map<int, std::shared_ptr<Run>> runs;
    std::unordered_map<Owner, std::set<SubscriptionPtr>> owned;
    std::set<Owner> suspended;  // The scripts of disabled entities.
    std::unordered_map<int, EntityObject*> scripts;
    std::unordered_map<Entity, std::vector<EntityObject*>> by_entity;
    std::unordered_map<EntityObject*, const char*> class_names;
    std::unordered_map<EntityObject*, std::map<void*, Link>> links;  // By holder, then member.
    std::unordered_map<EntityObject*, std::set<void*>> watchers;
    std::vector<std::uint64_t> keys;
    std::unordered_map<Entity, std::map<int, std::shared_ptr<void>>> components;
    std::unordered_map<Entity, Mirror> mirrors;
    Entity recent[16] = {};
    unsigned handed_out = 0;
    std::vector<EntityObject*> pending_delete;
    std::vector<Entity> destroyed;
};

// Never destroyed, since scripts' globals use it in their own constructors and destructors.
State& state() {
    static State* the = new State;
    return *the;
}

#ifdef _WIN32
struct SignalGuard {};
struct EngineCall {};
void check_interrupts() {}
#else
thread_local sigjmp_buf* jump_target;
volatile std::sig_atomic_t interrupts;

// The first Ctrl-C waits until the scripts have returned. The second stops one that does not.
void check_interrupts() {
    if (interrupts > 1 && jump_target) interrupts = 1, siglongjmp(*jump_target, SIGINT);
}

// While it lives, a crash in a script jumps to `jump_target` rather than end the process.
struct SignalGuard {
    static constexpr int SIGNALS[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGINT};
    static inline struct sigaction before[5];
    static inline int count;
    stack_t stack_before;

    static void caught(int signal) {
        if (signal == SIGINT) return interrupts = interrupts + 1, check_interrupts();
        if (jump_target) siglongjmp(*jump_target, signal);
        for (int i = 0; i < 5; i++) sigaction(SIGNALS[i], before + i, nullptr);
    }
    SignalGuard() {
        if (count++) return;
        static char signal_stack[1 << 17];
        stack_t stack = {};
        stack.ss_sp = signal_stack, stack.ss_size = sizeof signal_stack;
        sigaltstack(&stack, &stack_before);
        struct sigaction action = {};
        action.sa_handler = caught, action.sa_flags = SA_NODEFER | SA_ONSTACK;
        for (int i = 0; i < 5; i++) sigaction(SIGNALS[i], &action, before + i);
    }
    ~SignalGuard() {
        if (--count) return;
        for (int i = 0; i < 5; i++) sigaction(SIGNALS[i], before + i, nullptr);
        sigaltstack(&stack_before, nullptr);
        if (interrupts) interrupts = 0, std::raise(SIGINT);
    }
};

// Marks a call into the engine, out of which a longjmp is not safe.
struct EngineCall {
    sigjmp_buf* inner = jump_target;
    EngineCall() { jump_target = nullptr, std::fflush(stdout); }
    ~EngineCall() { jump_target = inner; }
};
#endif

// Runs scripts' code as `owner`; false if it crashed.
bool guard(SourceLocation here, Owner owner, void (*action)(void*, void**), void* subject, void** arguments) {
    State& s = state();
    struct Restore {
        Owner owner = state().current;
#ifndef _WIN32
        sigjmp_buf* outer = jump_target;
        ~Restore() { state().current = owner, jump_target = outer; }
#else
        ~Restore() { state().current = owner; }
#endif
    } restore;
    s.current = owner;
#ifndef _WIN32
    sigjmp_buf buffer;
    if (int signal = sigsetjmp(buffer, 0)) {
        jump_target = nullptr;
        if (signal == SIGINT) return report(here, "the code that starts from here was interrupted"), false;
        report(here, std::string("the code that starts from here crashed (") + strsignal(signal) +
                         ") and is not run again: test pointers, such as an unset DPROPERTY, for null");
        return false;
    }
    jump_target = &buffer;
#endif
    try {
        action(subject, arguments);
    } catch (const std::exception& error) {
        report(here, std::string("the code that starts from here threw: ") + error.what());
    } catch (...) {
        report(here, "the code that starts from here threw an exception");
    }
    return true;
}

void drop(SubscriptionPtr subscription) {
    State& s = state();
    if (!subscription->live) return;
    subscription->live = false;
    auto channel = s.channels.find(subscription->key);
    channel->second.erase(subscription->tag);
    if (channel->second.empty()) s.channels.erase(channel);
    if (auto own = s.owned.find(subscription->owner); own != s.owned.end()) own->second.erase(subscription);
    auto found = s.runs.find(subscription->run);
    if (found == s.runs.end()) return;
    Run& run = *found->second;
    if (!--run.live) {
        s.runs.erase(found);
        EngineCall engine_call;
        if (s.host) s.host->leave(subscription->run);
    } else if (run.live < run.list.size() / 2) {
        // A new run, so that a call in progress keeps its place in the old one.
        auto compacted = std::make_shared<Run>(Run{run.decode, run.live, {}});
        for (const SubscriptionPtr& other : run.list)
            if (other->live) compacted->list.push_back(other);
        found->second = compacted;
    }
}

void unsubscribe_all(Owner owner) {
    if (auto own = state().owned.extract(owner))
        for (const SubscriptionPtr& subscription : own.mapped()) drop(subscription);
}

void call_one(std::vector<SubscriptionPtr>& held, std::size_t i, void** arguments) {
    auto run = [](void* action, void** values) { (*static_cast<Callback*>(action))(values); };
    Subscription& next = *held[i];
    if (state().suspended.count(next.owner)) return;
    if (next.live && !guard(next.here, next.owner, run, &next.action, arguments)) drop(held[i]);
}

void call_each(void** arguments, void* list) {
    auto& held = *static_cast<std::vector<SubscriptionPtr>*>(list);
    for (std::size_t i = 0, count = held.size(); i < count; i++) call_one(held, i, arguments);
}

const char* class_of(Owner owner) {
    State& s = state();
    auto named = s.class_names.find(reinterpret_cast<EntityObject*>(owner));
    if (named == s.class_names.end())
        if (auto script = s.scripts.find(int(owner)); script != s.scripts.end() && Owner(script->first) == owner)
            named = s.class_names.find(script->second);
    return named == s.class_names.end() ? "C++" : named->second;
}

struct TimedRun {
    std::vector<SubscriptionPtr>& list;
    std::map<const char*, std::chrono::duration<double>> times;  // By class.
};

void call_timed(void** arguments, void* timed) {
    auto& [held, times] = *static_cast<TimedRun*>(timed);
    auto start = std::chrono::steady_clock::now();
    for (std::size_t i = 0, count = held.size(); i < count;) {
        const char* name = class_of(held[i]->owner);
        do call_one(held, i++, arguments);
        while (i < count && class_of(held[i]->owner) == name);
        auto end = std::chrono::steady_clock::now();
        times[name] += end - start, start = end;
    }
}

std::vector<SubscriptionPtr> subscriptions(Channel channel) {
    std::vector<SubscriptionPtr> list;
    if (auto found = state().channels.find({channel.signal, channel.entity}); found != state().channels.end())
        for (auto& [tag, subscription] : found->second) list.push_back(subscription);
    std::sort(list.begin(), list.end(), [](auto& a, auto& b) { return a->serial < b->serial; });
    return list;
}

// Tries the entity's cached key, and then a fresh one: an id may come back in another row.
template <class Access>
bool with_key(Entity entity, Access access) {
    State& s = state();
    if (!s.host) return false;
    if (entity < s.keys.size() && access(*s.host, s.keys[entity])) return true;
    EngineCall engine_call;
    std::uint64_t key = s.host->key(entity);
    if (entity < 1u << 22) {
        if (entity >= s.keys.size()) s.keys.resize(entity + 1);
        s.keys[entity] = key;
    }
    return access(*s.host, key);
}

bool fetch(Entity entity, TransformPart part, float* values) {
    return with_key(entity, [&](Host& host, std::uint64_t key) { return host.read(host.store, key, part, values); });
}

bool store(Entity entity, TransformPart part, const float* values) {
    return with_key(entity, [&](Host& host, std::uint64_t key) { return host.write(host.store, key, part, values); });
}

// Writes what a script changed through a Transform reference, and reads back what others changed.
void sync_transform(Entity entity) {
    auto found = state().mirrors.find(entity);
    if (found == state().mirrors.end()) return;
    TransformFields &fields = *found->second.fields, &last = found->second.last;
    Vector3 p = fields.position, k = fields.scale;
    Quaternion q = fields.rotation;
    float v[3][4] = {{p.x, p.y, p.z}, {q.x, q.y, q.z, q.w}, {k.x, k.y, k.z}};
    bool changed[] = {p != last.position, q != last.rotation, k != last.scale};
    for (TransformPart part : {POSITION, ORIENTATION, SCALE}) {
        if (changed[part]) store(entity, part, v[part]);
        fetch(entity, part, v[part]);
    }
    fields = last = {{v[0][0], v[0][1], v[0][2]}, {v[1][3], v[1][0], v[1][1], v[1][2]}, {v[2][0], v[2][1], v[2][2]}};
}

void sync_recent() {
    if (!state().mirrors.empty())
        for (Entity entity : state().recent) sync_transform(entity);
}

void unlink(EntityObject* script, void* member) {
    State& s = state();
    if (auto old = s.links[script].extract(member))
        if (auto found = s.watchers.find(old.mapped().target); found != s.watchers.end()) found->second.erase(member);
}

void finish(EntityObject* script) {
    State& s = state();
    if (auto members = s.watchers.extract(script))
        for (void* member : members.mapped()) *static_cast<void**>(member) = nullptr;
    guard(SourceLocation::now("", 0), 0, [](void* pending_delete, void**) { delete static_cast<EntityObject*>(pending_delete); }, script, nullptr);
    while (!s.links[script].empty()) unlink(script, s.links[script].begin()->first);
    s.links.erase(script);
}

// Around every call from the engine that runs scripts. Nothing is freed while one may be running.
struct ScriptCall {
    SignalGuard signal_guard;
    explicit ScriptCall(bool all = false) : all(all) {
        state().depth++;
        sync();
    }
    ~ScriptCall() {
        State& s = state();
        sync();
        for (std::size_t i = 0; s.depth == 1 && i < s.pending_delete.size(); i++) {
            s.quiet = true;  // Its entity is already destroyed, so failed calls are not reported.
            finish(s.pending_delete[i]);
            s.quiet = false;
        }
        if (!--s.depth) {
            for (Entity entity : s.destroyed) s.mirrors.erase(entity), s.components.erase(entity);
            s.pending_delete.clear(), s.destroyed.clear();
        }
        std::fflush(stdout);
    }
    void sync() {
        if (!all || state().depth > 1) return sync_recent();
        for (auto& [entity, mirror] : state().mirrors) sync_transform(entity);
    }
    bool all;
};

}  // namespace

float deltatime;

Scene* scene() { return Scene::instance(); }

EntityObject::~EntityObject() {
    if (subscribed_) unsubscribe_all(Owner(this));
}

void HandleBase::setEntityOwned(bool owned) { owning_ = owned ? state().scene_number : 0; }

void HandleBase::release() {
    if (owning_ == state().scene_number) detail::scene()->destroyEntity(entity);
}

void report(SourceLocation here, const std::string& message) {
    EngineCall engine_call;
    if (state().host) state().host->fault(message.c_str(), here.file, here.line);
}

void call(int function, Slot* slots, SourceLocation here) {
    State& s = state();
    if (!s.host) return (void)std::fill_n(slots, MAX_SLOTS, Slot{});
    sync_recent();
    {
        EngineCall engine_call;
        s.host->call(function, slots, s.quiet ? nullptr : here.file, here.line);
    }
    check_interrupts();
    sync_recent();
}

std::string format(const char* text, ...) {
    va_list values, again;
    va_start(values, text);
    va_copy(again, values);
    std::string result(std::max(std::vsnprintf(nullptr, 0, text, values), 0), ' ');
    std::vsnprintf(result.data(), result.size() + 1, text, again);
    va_end(again), va_end(values);
    return result;
}

bool read(Entity entity, TransformPart part, float* values) {
    if (!state().mirrors.empty()) sync_transform(entity);
    return fetch(entity, part, values);
}

bool write(Entity entity, TransformPart part, const float* values) {
    if (state().mirrors.empty()) return store(entity, part, values);
    sync_transform(entity);
    return store(entity, part, values) && (sync_transform(entity), true);
}

void mirror(Entity entity, TransformFields* placement) {
    State& s = state();
    s.mirrors.try_emplace(entity, Mirror{placement, *placement});
    Entity& oldest = s.recent[s.handed_out++ % std::size(s.recent)];
    sync_transform(oldest);
    sync_transform(oldest = entity);
}

std::shared_ptr<void>& component_slot(Entity entity, int kind) { return state().components[entity][kind]; }

Channel own_channel() { return {-1, Entity(++state().serial)}; }

void subscribe(Channel channel, const std::string& tag, Callback action, Decode decode, EntityObject* root, SourceLocation here) {
    State& s = state();
    unsubscribe(channel, &tag);
    int run = 0;
    if (decode) {
        EngineCall engine_call;
        if (!s.host || !(run = s.host->join(channel.signal, channel.entity, here.file, here.line))) return;
    }
    if (root) root->subscribed_ = true;
    Owner owner = root ? Owner(root) : s.current;
    Key key{channel.signal, channel.entity};
    SubscriptionPtr held(new Subscription{std::move(action), owner, here, true, run, key, tag, ++s.serial});
    s.channels[key][tag] = held;
    s.owned[owner].insert(held);
    if (!run) return;
    auto& joined = s.runs[run];
    if (!joined) joined = std::make_shared<Run>(Run{decode, 0, {}});
    joined->live++, joined->list.push_back(held);
}

bool unsubscribe(Channel channel, const std::string* tag) {
    auto found = state().channels.find({channel.signal, channel.entity});
    if (found == state().channels.end() || (tag && !found->second.count(*tag))) return false;
    for (const SubscriptionPtr& subscription : tag ? std::vector{found->second[*tag]} : subscriptions(channel)) drop(subscription);
    return true;
}

void emit(Channel channel, void** arguments) {
    auto list = subscriptions(channel);
    call_each(arguments, &list);
}

std::vector<EntityObject*> scripts_on(Entity entity) {
    auto found = state().by_entity.find(entity);
    return found == state().by_entity.end() ? std::vector<EntityObject*>() : found->second;
}

void link(EntityObject* script, void* member, EntityObject* target, bool owns) {
    unlink(script, member);
    if (!target) return;
    state().links[script][member] = {target, std::unique_ptr<EntityObject>(owns ? target : nullptr)};
    if (!owns) state().watchers[target].insert(member);
}

// Called with a host when a scene begins, and with null when it ends.
EXPORT void footlight_attach(Host* host) {
    State& s = state();
    if (host) s.scene_number++;
    s.host = nullptr;
    std::vector<SubscriptionPtr> all;
    for (auto& [number, run] : s.runs) all.insert(all.end(), run->list.begin(), run->list.end());
    for (const SubscriptionPtr& subscription : all) drop(subscription);
    s.keys.clear(), s.mirrors.clear(), s.components.clear();
    s.host = host;
}

// Returns 0 if the class cannot be constructed from a scene and an entity.
EXPORT int footlight_create(int number, int kind, Entity entity, float seconds, const char* file, int line) {
    struct Job {
        int kind;
        Entity entity;
        EntityObject* made;
        bool returned;
    } job{kind, entity, nullptr, false};
    State& s = state();
    ScriptCall entry;
    deltatime = seconds;
    s.scripts[number] = nullptr;
    auto construct = [](void* subject, void**) {
        Job& job = *static_cast<Job*>(subject);
        job.made = script_classes()[job.kind].create(job.entity), job.returned = true;
    };
    guard(SourceLocation::now(file, line), number, construct, &job, nullptr);
    if (job.made && s.scripts.count(number)) {
        s.by_entity[entity].push_back(s.scripts[number] = job.made);
        s.class_names[job.made] = script_classes()[kind].name;
    } else {
        s.scripts.erase(number), unsubscribe_all(number);
        if (job.made) s.pending_delete.push_back(job.made);  // Its constructor destroyed its entity.
    }
    return job.made || !job.returned;
}

EXPORT void footlight_suspend(int number, int suspended) {
    State& s = state();
    auto found = s.scripts.find(number);
    if (found == s.scripts.end() || !found->second) return;
    for (Owner owner : {Owner(number), Owner(found->second)}) {
        if (suspended) s.suspended.insert(owner);
        else s.suspended.erase(owner);
    }
}

EXPORT void footlight_destroy(int number) {
    State& s = state();
    footlight_suspend(number, false);
    auto found = s.scripts.extract(number);
    if (!found || !found.mapped()) return;
    EntityObject* script = found.mapped();
    ScriptCall entry;
    auto& others = s.by_entity[script->getEntity()];
    others.erase(std::remove(others.begin(), others.end(), script), others.end());
    if (others.empty()) s.by_entity.erase(script->getEntity());
    unsubscribe_all(number), unsubscribe_all(Owner(script)), s.class_names.erase(script);
    if (s.depth > 1) s.pending_delete.push_back(script);
    else finish(script);
}

// Returns 1 if done, 0 if a reference's target is not of its type, and -1 if there is no instance.
EXPORT int footlight_access(int number, int kind, int index, Slot* slots, int writing) {
    auto found = state().scripts.find(number);
    if (found == state().scripts.end() || !found->second) return -1;
    const Member& member = script_classes()[kind].members[index];
    return writing ? member.write(found->second, slots) : (member.read(found->second, slots), true);
}

// Returns 0 if a handler returned false. `spent`, if given, is told each class's seconds.
EXPORT int footlight_dispatch(int number, Slot* slots, float seconds, void (*spent)(const char*, double)) {
    auto found = state().runs.find(number);
    if (found == state().runs.end()) return true;
    std::shared_ptr<Run> run = found->second;
    ScriptCall entry(true);
    deltatime = seconds;
    if (!spent) return run->decode(slots, call_each, &run->list);
    TimedRun timed{run->list, {}};
    bool allowed = run->decode(slots, call_timed, &timed);
    EngineCall engine_call;
    for (auto& [name, time] : timed.times) spent(name, time.count());
    return allowed;
}

EXPORT void footlight_drop_run(int number) {
    if (auto found = state().runs.find(number); found != state().runs.end())
        for (const SubscriptionPtr& subscription : std::vector(found->second->list)) drop(subscription);
}

EXPORT void footlight_forget(Entity entity) {
    State& s = state();
    if (s.depth) s.destroyed.push_back(entity);
    else s.mirrors.erase(entity), s.components.erase(entity);
}

}  // namespace doriax::detail

bool doriax::ScriptComponent::has(Entity entity, detail::SourceLocation) { return detail::state().by_entity.count(entity); }

void doriax::ScriptComponent::refresh(detail::SourceLocation) {
    scripts.clear();
    for (detail::EntityObject* script : detail::scripts_on(entity))
        scripts.push_back({detail::state().class_names[script], true, dynamic_cast<void*>(script)});
}
