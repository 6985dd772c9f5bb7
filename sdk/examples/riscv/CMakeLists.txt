# On Debian 12 this needs clang-22, lld-22, qemu-user, libc6-dev-riscv64-cross and libgcc-12-dev-riscv64-cross.
cmake_minimum_required(VERSION 3.25)
project(riscv VERSION 1.0 LANGUAGES C CXX)
find_package(Prong 0.1 REQUIRED COMPONENTS kit)

prong_add_plugin(riscv SOURCES Plugin.cpp PYTHON prong_riscv:RiscvAdapter)
target_link_libraries(prong_riscv PRIVATE Prong::kit)
prong_link_llvm(prong_riscv riscvcodegen)

# The runtime looks for the firmware beside its own library.
set(firmware ${PROJECT_BINARY_DIR}/lib/prong/riscv-firmware)
add_custom_command(OUTPUT ${firmware} DEPENDS firmware.c protocol.h
                   COMMAND ${LLVM_TOOLS_BINARY_DIR}/clang --target=riscv64-linux-gnu -fuse-ld=lld -O2 -Wall -rdynamic
                           ${PROJECT_SOURCE_DIR}/firmware.c -Wl,--no-as-needed -lm -lgcc_s -o ${firmware})
add_custom_target(riscv_firmware ALL DEPENDS ${firmware})
install(PROGRAMS ${firmware} DESTINATION lib/prong)
