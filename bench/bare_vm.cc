#include "bare_vm.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <filesystem>

#include "base/ids.h"
#include "net/socket.h"
#include "runtime/qemu/launch.h"

namespace berth::bench {
namespace {

namespace fs = std::filesystem;

std::string template_file(const BareModel& model, std::string_view name) { return VmFolder{model.folder}.file(name); }

std::string template_memory(const BareModel& model, std::string_view share) {
  return fmt::format("memory-backend-file,mem-path={},share={}", template_file(model, VmFolder::ram), share);
}

}  // namespace

BareVm::BareVm(BareModel model) : model_(std::move(model)), folder_{model_.folder + "/" + random_hex(8)} {
  folder_.make();
}

BareVm::~BareVm() {
  qemu_.reset();
  std::error_code left_for_the_script;
  fs::remove_all(folder_.path, left_for_the_script);
}

void BareVm::start(const std::string& memory, const Words& options) {
  const VmShape& shape = model_.shape;
  Words argv{qemu_program, "-nodefaults", "-no-user-config", "-no-reboot"};
  const auto option = [&](const char* name, std::string value) { argv.insert(argv.end(), {name, std::move(value)}); };
  option("-display", "none");
  option("-pidfile", "pid");
  option("-machine", "microvm,memory-backend=memory,rtc=on");
  option("-accel", shape.kvm ? "kvm" : "tcg");
  option("-cpu", shape.kvm ? "host" : "max,la57=off,erms=off");
  option("-smp", std::to_string(shape.cpus));
  option("-m", std::to_string(shape.memory_mb));
  option("-object", fmt::format("{},id=memory,size={}M", memory, shape.memory_mb));
  option("-serial", "file:console.log");
  option("-chardev", "socket,id=monitor,fd=3,server=on,wait=off");
  option("-mon", "monitor,mode=control");
  // It is connected from the start, since qemu-ga sleeps for 100 ms whenever it finds nobody there.
  option("-chardev", "socket,id=port,fd=4");
  option("-device", "virtio-serial-device,max_ports=2");
  option("-device", "virtserialport,chardev=port,name=org.qemu.guest_agent.0");
  option("-blockdev", "node-name=disk,driver=qcow2,file.driver=file,file.filename=disk");
  option("-device", "virtio-blk-device,drive=disk");

  const Fd listener = listen_unix(folder_.file(VmFolder::monitor));
  auto [our_end, its_end] = make_socket_pair();
  qemu_.emplace(ChildOptions{.argv = argv + options,
                             .descriptors = {-1, -1, STDERR_FILENO, listener.get(), its_end.get(), state_.get()},
                             .folder = folder_.path});
  agent_.emplace(std::move(our_end));
  monitor_.emplace(loop_.run(Monitor::open(loop_, folder_.file(VmFolder::monitor))));
}

void BareVm::execute(std::string command, std::string arguments) {
  loop_.run(monitor_.value().execute(std::move(command), std::move(arguments)));
}

void BareVm::carry(Memory memory) {
  execute("migrate-set-capabilities",
          fmt::format(R"({{"capabilities":[{{"capability":"x-ignore-shared","state":{}}}]}})",
                      memory == Memory::in_template));
}

void BareVm::save(const std::string& path, Memory memory) {
  execute("stop");
  carry(memory);
  loop_.run(monitor_.value().begin_migration(open_file(path, O_WRONLY | O_CREAT | O_EXCL)));
  loop_.run(monitor_.value().finish_migration());
}

void BareVm::load() {
  start(memory_ == Memory::in_template ? template_memory(model_, "off") : "memory-backend-ram", {"-incoming", "defer"});
  carry(memory_);
  execute("migrate-incoming", R"({"uri":"fd:5"})");
  loop_.run(monitor_.value().finish_migration());
  execute("cont");
}

void BareVm::make_template(const BareModel& model) {
  BareVm vm(model);
  output_of(
      {"qemu-img", "create", "-q", "-f", "qcow2", "-F", "raw", "-b", model.base_disk, vm.folder_.file(VmFolder::disk)});
  vm.start(template_memory(model, "on"), {"-kernel", template_file(model, VmFolder::kernel), "-initrd",
                                          template_file(model, VmFolder::initrd), "-append", model.kernel_options});
  vm.agent().run({"sh", "-c", "ls -d / | cat"});  // As berth does, so that no restored machine has to read that again.
  vm.save(template_file(model, VmFolder::state), Memory::in_template);
  fs::copy_file(vm.folder_.file(VmFolder::disk), template_file(model, VmFolder::disk));
}

std::shared_ptr<BareVm> BareVm::branch(const BareModel& model, const VmFolder& from, Memory memory) {
  auto vm = std::make_shared<BareVm>(model);
  fs::copy_file(from.file(VmFolder::disk), vm->folder_.file(VmFolder::disk));
  vm->state_ = open_file(from.file(VmFolder::state), O_RDONLY);
  vm->memory_ = memory;
  return vm;
}

std::shared_ptr<BareVm> BareVm::from_template(const BareModel& model) {
  auto vm = branch(model, {model.folder}, Memory::in_template);
  vm->load();
  return vm;
}

std::vector<std::shared_ptr<BareVm>> BareVm::fork(size_t count) {
  save(folder_.file(VmFolder::state), Memory::in_state);
  std::vector<std::shared_ptr<BareVm>> children;
  while (children.size() < count) {
    children.push_back(branch(model_, folder_, Memory::in_state));
    flush_file(children.back()->folder_.file(VmFolder::disk));  // As berth does.
  }
  folder_.drop(VmFolder::state);
  execute("cont");
  return children;
}

}  // namespace berth::bench
