// Graphs, their executable copies, and the captures that are building some of them.
#pragma once

#include <driver_types.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "sim/device/work_queue.h"

namespace gpulab::sim {

struct Graph;

// The toolkit names this type of node only from CUDA 12.3 on.
constexpr int kConditionalNode = 13;

// The value that `cudaGraphSetConditional` sets. Its handle is its address in device memory, so
// that call is a store, and is checked like any other.
struct Condition {
  std::shared_ptr<Allocation> value;
  std::optional<std::uint32_t> at_launch;
  bool has_node = false;
};

// Numbered as cudaGraphConditionalNodeType.
enum class Branching { if_else, while_loop, switch_case };

// Calls its destructor function when the last reference to it goes.
struct UserObject;

// Each node and graph holds one, so the count of its owners bounds the memory that they all take.
using GraphTally = std::shared_ptr<const int>;

// What a node does. Its type says which other members count.
struct Operation {
  int type = cudaGraphNodeTypeEmpty;
  Work work;  // for every type, it has the node's name and line
  Address event = 0;
  Allocation* memory = nullptr;                // that it allocates or frees
  std::vector<std::shared_ptr<Graph>> bodies;  // of a child graph node or a conditional one
  std::shared_ptr<Condition> condition;
  Branching branching = Branching::if_else;
  std::vector<GraphTally> tallies;  // one more for each kilobyte of a kernel's arguments
};

struct Node {
  Operation operation;
  std::vector<Address> after;  // the nodes that it depends on, in the order given
  bool is_enabled = true;
  LaunchHints hints;
};

// A node's handle is its graph's, plus its number in the graph.
constexpr Address kNodeNumbers = Address{1} << 24;

struct Graph {
  Address handle = 0;
  Address cloned_from = 0;
  unsigned depth = 0;  // 0 unless it is the body of another graph's node
  Address nodes_added = 0;
  std::map<Address, Node> nodes;
  std::vector<std::shared_ptr<Condition>> conditions;
  std::map<std::shared_ptr<UserObject>, std::uint64_t> references;
  GraphTally tally;

  // A copy with bodies of its own, and the same handles.
  Graph snapshot() const;
  // Looks in its bodies too. Null if there is no such node.
  Node* find(Address node);
  // Calls visit(graph) for itself and each graph within it.
  void for_each_graph(const std::function<void(const Graph&)>& visit) const;
  // The first operation, at any depth, that passes the test; or null.
  const Operation* find_if(const std::function<bool(const Operation&)>& test) const;

  // Each node comes after those that it depends on. A node that a cycle holds up is left out.
  std::vector<Address> in_order() const;
  // The nodes that no other depends on.
  std::vector<Address> exits() const;
};

bool is_memory_node(const Operation& operation);
// A graph with such a node cannot be copied, and has at most one executable graph.
bool is_unique_node(const Operation& operation);

struct ExecutableGraph {
  Graph graph;
  std::uint64_t flags = 0;
  Ticket last_launch;
};

struct Capture {
  struct Member {
    bool is_blocking = true;
    std::vector<Address> tails;  // the nodes that the stream's next work will depend on
  };

  std::shared_ptr<Graph> graph;
  bool has_own_graph = true;
  std::uint64_t id = 0;
  std::uint64_t origin = 0;  // the stream in which it began
  wire::Word thread = 0;
  wire::Stack begun_at{};
  cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
  bool is_invalid = false;
  std::map<std::uint64_t, Member> streams;
  std::vector<Address> dropped_tails;  // which need not be joined
};

struct Graphs {
  // The program's own references to a user object.
  struct Owned {
    std::weak_ptr<UserObject> object;
    std::shared_ptr<UserObject> hold;  // while there are any
    std::uint64_t count = 0;
  };

  GraphTally tally = std::make_shared<const int>();
  std::uint64_t handles_given = 0;
  std::uint64_t launches = 0;
  std::map<Address, std::shared_ptr<Graph>> by_handle;  // bodies too
  std::map<Address, ExecutableGraph> executables;
  std::map<Address, std::weak_ptr<Condition>> conditions;
  std::map<Address, Owned> user_objects;
  std::set<Address> self_freeing;  // allocations that their own graph frees
  std::map<std::uint64_t, std::shared_ptr<Capture>> captures;  // by each stream that takes part
  std::map<wire::Word, cudaStreamCaptureMode> thread_modes;
};

}  // namespace gpulab::sim
