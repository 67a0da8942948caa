# libFuzzer programs for the readers, built from the layers that reading needs. They need Clang.
file(GLOB reader_sources CONFIGURE_DEPENDS
     ${PROJECT_SOURCE_DIR}/src/io/*.cpp ${PROJECT_SOURCE_DIR}/src/data/*.cpp)
# What they call is not fuzzed, and so is not instrumented.
file(GLOB called_sources CONFIGURE_DEPENDS
     ${PROJECT_SOURCE_DIR}/src/core/*.cpp ${PROJECT_SOURCE_DIR}/src/kernels/*.cpp)
add_library(called_by_readers STATIC ${called_sources})
set_target_properties(called_by_readers PROPERTIES UNITY_BUILD OFF)
target_include_directories(called_by_readers PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(called_by_readers PRIVATE shallow_internal)
add_library(fuzzed_readers OBJECT ${reader_sources} harness.cpp)
set_target_properties(fuzzed_readers PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(fuzzed_readers PUBLIC ${PROJECT_SOURCE_DIR}/include ..)
target_link_libraries(fuzzed_readers PUBLIC shallow_internal called_by_readers)
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(fuzzed_readers PUBLIC ${sanitizers} -O1 -gline-tables-only)
target_link_options(fuzzed_readers PUBLIC ${sanitizers} LINKER:--as-needed)

add_custom_target(fuzzers)
foreach(reader arrays images libsvm table)
  add_executable(fuzz_${reader} ${reader}.cpp)
  target_link_libraries(fuzz_${reader} PRIVATE fuzzed_readers)
  add_dependencies(fuzzers fuzz_${reader})
endforeach()
