// User objects: things of the program's that live as long as a graph needs them.
#include <climits>

#include "sim/device/calls.h"
#include "sim/device/graph_handles.h"
#include "sim/device/host_access.h"
#include "sim/device/host_functions.h"

namespace gpulab::sim {

struct UserObject {
  UserObject(Context& context, const wire::HostFunction& destroy)
      : context(context), destroy(destroy), tally(context.graphs.tally) {}
  UserObject(const UserObject&) = delete;
  UserObject& operator=(const UserObject&) = delete;
  ~UserObject() { call_soon(context, destroy); }

  Context& context;
  wire::HostFunction destroy;
  GraphTally tally;
};

namespace {

void require_count(Context& context, unsigned count, std::uint64_t most = INT_MAX) {
  if (count > 0 && count <= most) return;
  context.reject(
      cudaErrorInvalidValue, Severity::error,
      count == 0 ? "its count of references is zero" : "there are not so many references");
}

std::shared_ptr<UserObject> user_object_of(Context& context, Address handle) {
  const auto found = context.graphs.user_objects.find(handle);
  auto object = found != context.graphs.user_objects.end() ? found->second.object.lock() : nullptr;
  if (!object) {
    context.reject(cudaErrorInvalidValue, Severity::error,
                   "its user object was never created, or has been destroyed");
  }
  return object;
}

void on_object_retain(Context& context, Address handle, unsigned count) {
  std::shared_ptr<UserObject> object = user_object_of(context, handle);
  require_count(context, count);
  Graphs::Owned& owned = context.graphs.user_objects.at(handle);
  owned.hold = std::move(object);
  owned.count += count;
}

void on_object_release(Context& context, Address handle, unsigned count) {
  user_object_of(context, handle);
  Graphs::Owned& owned = context.graphs.user_objects.at(handle);
  require_count(context, count, owned.count);
  owned.count -= count;
  if (owned.count == 0) owned.hold = nullptr;
}

void on_object_create(Context& context, Address result, Address data, Address destroy,
                      unsigned count, unsigned flags) {
  if (flags != cudaUserObjectNoDestructorSync || destroy == 0) {
    context.reject(cudaErrorInvalidValue, Severity::error,
                   "it needs a destructor, and the flag `cudaUserObjectNoDestructorSync`");
  }
  require_count(context, count);
  require_graph_room(context, 1);
  const Address handle = new_graph_handle(context);
  store(context, result, handle);
  const auto object = std::make_shared<UserObject>(context, wire::HostFunction{destroy, data});
  context.graphs.user_objects[handle] = {object, object, count};
}

void on_graph_retain(Context& context, Address graph, Address handle, unsigned count,
                     unsigned flags) {
  auto& references = graph_of(context, graph)->references;
  const std::shared_ptr<UserObject> object = user_object_of(context, handle);
  context.require_flags(flags, cudaGraphUserObjectMove);
  require_count(context, count);
  if (flags == cudaGraphUserObjectMove) on_object_release(context, handle, count);
  references[object] += count;
}

void on_graph_release(Context& context, Address graph, Address handle, unsigned count) {
  auto& references = graph_of(context, graph)->references;
  const auto held = references.find(user_object_of(context, handle));
  require_count(context, count, held != references.end() ? held->second : 0);
  held->second -= count;
  if (held->second == 0) references.erase(held);
}

}  // namespace

Calls user_object_calls() {
  return {
      {"cudaUserObjectCreate", device_call<on_object_create>()},
      {"cudaUserObjectRetain", device_call<on_object_retain>()},
      {"cudaUserObjectRelease", device_call<on_object_release>()},
      {"cudaGraphRetainUserObject", device_call<on_graph_retain>()},
      {"cudaGraphReleaseUserObject", device_call<on_graph_release>()},
  };
}

}  // namespace gpulab::sim
