// The part of every script library that the engine calls. cpp/runtime.py is the other side.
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

using Owner = std::uintptr_t;  // A Root's address, or a script's number while it is constructed.
using Key = std::pair<int, Entity>;

struct Subscription {
    Action action;
    Owner owner;
    Here here;
    bool live;
    int run;
    Key key;
    std::string tag;
    std::uint64_t serial;
};
using Held = std::shared_ptr<Subscription>;

struct Run {
    Decode decode;
    std::size_t live;
    std::vector<Held> list;
};

struct Link {
    Root* target;
    std::unique_ptr<Root> owned;
};

struct Mirror {
    Placement* shown;
    Placement last;
};

struct State {
    Host* host = nullptr;
    unsigned scene_number = 0;
    std::uint64_t serial = 0;
    int depth = 0;
    bool quiet = false;
    Owner current = 0;
    std::map<Key, std::unordered_map<std::string, Held>> channels;
    std::unordered_map<int, std::shared_ptr<Run>> runs;
    std::unordered_map<Owner, std::set<Held>> owned;
    std::unordered_map<int, Root*> scripts;
    std::unordered_map<Entity, std::vector<Root*>> by_entity;
    std::unordered_map<Root*, const char*> class_names;
    std::unordered_map<Root*, std::map<void*, Link>> links;  // By holder, then member.
    std::unordered_map<Root*, std::set<void*>> watchers;
    std::vector<std::uint64_t> keys;
    std::unordered_map<Entity, std::map<int, std::shared_ptr<void>>> components;
    std::unordered_map<Entity, Mirror> mirrors;
    Entity recent[16] = {};
    unsigned handed_out = 0;
    std::vector<Root*> doomed;
    std::vector<Entity> gone;
};

// Never destroyed, since scripts' globals use it in their own constructors and destructors.
State& state() {
    static State* the = new State;
    return *the;
}

#ifdef _WIN32
struct Shield {};
struct Outside {};
void heed_interrupts() {}
#else
thread_local sigjmp_buf* landing;
volatile std::sig_atomic_t interrupts;

// The first Ctrl-C waits until the scripts have returned. The second stops one that does not.
void heed_interrupts() {
    if (interrupts > 1 && landing) interrupts = 1, siglongjmp(*landing, SIGINT);
}

// While it lives, a crash in a script jumps to `landing` rather than end the process.
struct Shield {
    static constexpr int SIGNALS[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGINT};
    static inline struct sigaction before[5];
    static inline int count;
    stack_t stack_before;

    static void caught(int signal) {
        if (signal == SIGINT) return interrupts = interrupts + 1, heed_interrupts();
        if (landing) siglongjmp(*landing, signal);
        for (int i = 0; i < 5; i++) sigaction(SIGNALS[i], before + i, nullptr);
    }
    Shield() {
        if (count++) return;
        static char spare[1 << 17];
        stack_t stack = {};
        stack.ss_sp = spare, stack.ss_size = sizeof spare;
        sigaltstack(&stack, &stack_before);
        struct sigaction action = {};
        action.sa_handler = caught, action.sa_flags = SA_NODEFER | SA_ONSTACK;
        for (int i = 0; i < 5; i++) sigaction(SIGNALS[i], &action, before + i);
    }
    ~Shield() {
        if (--count) return;
        for (int i = 0; i < 5; i++) sigaction(SIGNALS[i], before + i, nullptr);
        sigaltstack(&stack_before, nullptr);
        if (interrupts) interrupts = 0, std::raise(SIGINT);
    }
};

// While it lives the engine is running, out of which no jump is safe.
struct Outside {
    sigjmp_buf* inner = landing;
    Outside() { landing = nullptr, std::fflush(stdout); }
    ~Outside() { landing = inner; }
};
#endif

// Runs scripts' code as `owner`; false if it crashed.
bool guard(Here here, Owner owner, void (*action)(void*, void**), void* subject, void** arguments) {
    State& s = state();
    struct Restore {
        Owner owner = state().current;
#ifndef _WIN32
        sigjmp_buf* outer = landing;
        ~Restore() { state().current = owner, landing = outer; }
#else
        ~Restore() { state().current = owner; }
#endif
    } restore;
    s.current = owner;
#ifndef _WIN32
    sigjmp_buf buffer;
    if (int signal = sigsetjmp(buffer, 0)) {
        landing = nullptr;
        if (signal == SIGINT) return report(here, "the code that starts from here was interrupted"), false;
        report(here, std::string("the code that starts from here crashed (") + strsignal(signal) +
                         ") and is not run again: test pointers, such as an unset DPROPERTY, for null");
        return false;
    }
    landing = &buffer;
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

void drop(Held subscription) {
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
        Outside outside;
        if (s.host) s.host->leave(subscription->run);
    } else if (run.live < run.list.size() / 2) {
        // A new run, so that a call in progress keeps its place in the old one.
        auto tidy = std::make_shared<Run>(Run{run.decode, run.live, {}});
        for (const Held& other : run.list)
            if (other->live) tidy->list.push_back(other);
        found->second = tidy;
    }
}

void disown(Owner owner) {
    if (auto own = state().owned.extract(owner))
        for (const Held& subscription : own.mapped()) drop(subscription);
}

void call_each(void** arguments, void* list) {
    auto& held = *static_cast<std::vector<Held>*>(list);
    auto run = [](void* action, void** values) { (*static_cast<Action*>(action))(values); };
    for (std::size_t i = 0, count = held.size(); i < count; i++) {
        Subscription& next = *held[i];
        if (next.live && !guard(next.here, next.owner, run, &next.action, arguments)) drop(held[i]);
    }
}

std::vector<Held> subscriptions(Channel channel) {
    std::vector<Held> list;
    if (auto found = state().channels.find({channel.signal, channel.entity}); found != state().channels.end())
        for (auto& [tag, subscription] : found->second) list.push_back(subscription);
    std::sort(list.begin(), list.end(), [](auto& a, auto& b) { return a->serial < b->serial; });
    return list;
}

// Tries the entity's remembered key, and then a fresh one: an id may come back in another row.
template <class Access>
bool with_key(Entity entity, Access access) {
    State& s = state();
    if (!s.host) return false;
    if (entity < s.keys.size() && access(*s.host, s.keys[entity])) return true;
    Outside outside;
    std::uint64_t key = s.host->key(entity);
    if (entity < 1u << 22) {
        if (entity >= s.keys.size()) s.keys.resize(entity + 1);
        s.keys[entity] = key;
    }
    return access(*s.host, key);
}

bool fetch(Entity entity, Part part, float* values) {
    return with_key(entity, [&](Host& host, std::uint64_t key) { return host.read(host.store, key, part, values); });
}

bool store(Entity entity, Part part, const float* values) {
    return with_key(entity, [&](Host& host, std::uint64_t key) { return host.write(host.store, key, part, values); });
}

// Writes what a script changed through a Transform reference, and shows it what others changed.
void reconcile(Entity entity) {
    auto found = state().mirrors.find(entity);
    if (found == state().mirrors.end()) return;
    Placement &shown = *found->second.shown, &last = found->second.last;
    Vector3 p = shown.position, k = shown.scale;
    Quaternion q = shown.rotation;
    float v[3][4] = {{p.x, p.y, p.z}, {q.x, q.y, q.z, q.w}, {k.x, k.y, k.z}};
    bool changed[] = {p != last.position, q != last.rotation, k != last.scale};
    for (Part part : {POSITION, ORIENTATION, SCALE}) {
        if (changed[part]) store(entity, part, v[part]);
        fetch(entity, part, v[part]);
    }
    shown = last = {{v[0][0], v[0][1], v[0][2]}, {v[1][3], v[1][0], v[1][1], v[1][2]}, {v[2][0], v[2][1], v[2][2]}};
}

void reconcile_recent() {
    if (!state().mirrors.empty())
        for (Entity entity : state().recent) reconcile(entity);
}

void unlink(Root* script, void* member) {
    State& s = state();
    if (auto old = s.links[script].extract(member))
        if (auto found = s.watchers.find(old.mapped().target); found != s.watchers.end()) found->second.erase(member);
}

void finish(Root* script) {
    State& s = state();
    if (auto members = s.watchers.extract(script))
        for (void* member : members.mapped()) *static_cast<void**>(member) = nullptr;
    guard(Here::now("", 0), 0, [](void* doomed, void**) { delete static_cast<Root*>(doomed); }, script, nullptr);
    while (!s.links[script].empty()) unlink(script, s.links[script].begin()->first);
    s.links.erase(script);
}

// Around every call from the engine that runs scripts. Nothing is freed while one may be running.
struct Entry {
    Shield shield;
    explicit Entry(bool all = false) : all(all) {
        state().depth++;
        sync();
    }
    ~Entry() {
        State& s = state();
        sync();
        for (std::size_t i = 0; s.depth == 1 && i < s.doomed.size(); i++) {
            s.quiet = true;  // Its entity has gone meanwhile, which is no fault of the destructor's.
            finish(s.doomed[i]);
            s.quiet = false;
        }
        if (!--s.depth) {
            for (Entity entity : s.gone) s.mirrors.erase(entity), s.components.erase(entity);
            s.doomed.clear(), s.gone.clear();
        }
        std::fflush(stdout);
    }
    void sync() {
        if (!all || state().depth > 1) return reconcile_recent();
        for (auto& [entity, mirror] : state().mirrors) reconcile(entity);
    }
    bool all;
};

}  // namespace

float deltatime;

Scene* scene() { return Scene::instance(); }

Root::~Root() {
    if (subscribed_) disown(Owner(this));
}

void Handle::setEntityOwned(bool owned) { owning_ = owned ? state().scene_number : 0; }

void Handle::release() {
    if (owning_ == state().scene_number) detail::scene()->destroyEntity(entity);
}

void report(Here here, const std::string& message) {
    Outside outside;
    if (state().host) state().host->fault(message.c_str(), here.file, here.line);
}

void call(int function, Slot* slots, Here here) {
    State& s = state();
    if (!s.host) return (void)std::fill_n(slots, MAX_SLOTS, Slot{});
    reconcile_recent();
    {
        Outside outside;
        s.host->call(function, slots, s.quiet ? nullptr : here.file, here.line);
    }
    heed_interrupts();
    reconcile_recent();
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

bool read(Entity entity, Part part, float* values) {
    if (!state().mirrors.empty()) reconcile(entity);
    return fetch(entity, part, values);
}

bool write(Entity entity, Part part, const float* values) {
    if (state().mirrors.empty()) return store(entity, part, values);
    reconcile(entity);
    return store(entity, part, values) && (reconcile(entity), true);
}

void mirror(Entity entity, Placement* placement) {
    State& s = state();
    s.mirrors.try_emplace(entity, Mirror{placement, *placement});
    Entity& oldest = s.recent[s.handed_out++ % std::size(s.recent)];
    reconcile(oldest);
    reconcile(oldest = entity);
}

std::shared_ptr<void>& component_slot(Entity entity, int kind) { return state().components[entity][kind]; }

Channel own_channel() { return {-1, Entity(++state().serial)}; }

void subscribe(Channel channel, const std::string& tag, Action action, Decode decode, Root* root, Here here) {
    State& s = state();
    unsubscribe(channel, &tag);
    int run = 0;
    if (decode) {
        Outside outside;
        if (!s.host || !(run = s.host->join(channel.signal, channel.entity, here.file, here.line))) return;
    }
    if (root) root->subscribed_ = true;
    Owner owner = root ? Owner(root) : s.current;
    Key key{channel.signal, channel.entity};
    Held held(new Subscription{std::move(action), owner, here, true, run, key, tag, ++s.serial});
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
    for (const Held& subscription : tag ? std::vector{found->second[*tag]} : subscriptions(channel)) drop(subscription);
    return true;
}

void announce(Channel channel, void** arguments) {
    auto list = subscriptions(channel);
    call_each(arguments, &list);
}

std::vector<Root*> scripts_on(Entity entity) {
    auto found = state().by_entity.find(entity);
    return found == state().by_entity.end() ? std::vector<Root*>() : found->second;
}

void link(Root* script, void* member, Root* target, bool owns) {
    unlink(script, member);
    if (!target) return;
    state().links[script][member] = {target, std::unique_ptr<Root>(owns ? target : nullptr)};
    if (!owns) state().watchers[target].insert(member);
}

// With a host a scene begins; with none it has ended.
EXPORT void footlight_attach(Host* host) {
    State& s = state();
    if (host) s.scene_number++;
    s.host = nullptr;
    std::vector<Held> all;
    for (auto& [number, run] : s.runs) all.insert(all.end(), run->list.begin(), run->list.end());
    for (const Held& subscription : all) drop(subscription);
    s.keys.clear(), s.mirrors.clear(), s.components.clear();
    s.host = host;
}

// Returns 0 if the class cannot be constructed from a scene and an entity.
EXPORT int footlight_create(int number, int kind, Entity entity, float seconds, const char* file, int line) {
    struct Job {
        int kind;
        Entity entity;
        Root* made;
        bool returned;
    } job{kind, entity, nullptr, false};
    State& s = state();
    Entry entry;
    deltatime = seconds;
    s.scripts[number] = nullptr;
    auto construct = [](void* subject, void**) {
        Job& job = *static_cast<Job*>(subject);
        job.made = script_classes()[job.kind].create(job.entity), job.returned = true;
    };
    guard(Here::now(file, line), number, construct, &job, nullptr);
    if (job.made && s.scripts.count(number)) {
        s.by_entity[entity].push_back(s.scripts[number] = job.made);
        s.class_names[job.made] = script_classes()[kind].name;
    } else {
        s.scripts.erase(number), disown(number);
        if (job.made) s.doomed.push_back(job.made);  // Its constructor destroyed its entity.
    }
    return job.made || !job.returned;
}

EXPORT void footlight_destroy(int number) {
    State& s = state();
    auto found = s.scripts.extract(number);
    if (!found || !found.mapped()) return;
    Root* script = found.mapped();
    Entry entry;
    auto& others = s.by_entity[script->getEntity()];
    others.erase(std::remove(others.begin(), others.end(), script), others.end());
    if (others.empty()) s.by_entity.erase(script->getEntity());
    disown(number), disown(Owner(script)), s.class_names.erase(script);
    if (s.depth > 1) s.doomed.push_back(script);
    else finish(script);
}

// Returns 1 if done, 0 if a reference's target is not of its type, and -1 if there is no instance.
EXPORT int footlight_access(int number, int kind, int index, Slot* slots, int writing) {
    auto found = state().scripts.find(number);
    if (found == state().scripts.end() || !found->second) return -1;
    const Member& member = script_classes()[kind].members[index];
    return writing ? member.write(found->second, slots) : (member.read(found->second, slots), true);
}

// Returns 0 if a handler returned false.
EXPORT int footlight_dispatch(int number, Slot* slots, float seconds) {
    auto found = state().runs.find(number);
    if (found == state().runs.end()) return true;
    std::shared_ptr<Run> run = found->second;
    Entry entry(true);
    deltatime = seconds;
    return run->decode(slots, call_each, &run->list);
}

EXPORT void footlight_drop_run(int number) {
    if (auto found = state().runs.find(number); found != state().runs.end())
        for (const Held& subscription : std::vector(found->second->list)) drop(subscription);
}

EXPORT void footlight_forget(Entity entity) {
    State& s = state();
    if (s.depth) s.gone.push_back(entity);
    else s.mirrors.erase(entity), s.components.erase(entity);
}

}  // namespace doriax::detail

bool doriax::ScriptComponent::has(Entity entity, detail::Here) { return detail::state().by_entity.count(entity); }

void doriax::ScriptComponent::refresh(detail::Here) {
    scripts.clear();
    for (detail::Root* script : detail::scripts_on(entity))
        scripts.push_back({detail::state().class_names[script], true, dynamic_cast<void*>(script)});
}
