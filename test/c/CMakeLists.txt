enable_language(C)
set(CMAKE_C_EXTENSIONS OFF)

add_executable(cairn-c-tests chain.c main.c refusals.c solves.c)
target_compile_features(cairn-c-tests PRIVATE c_std_23)
target_compile_definitions(cairn-c-tests PRIVATE
  $<$<BOOL:${CAIRN_PRECOMPILE_ONLY_DOUBLE}>:CAIRN_PRECOMPILE_ONLY_DOUBLE>)
target_link_libraries(cairn-c-tests PRIVATE cairn::c m)
test_program(c language "1;2" $<TARGET_FILE:cairn-c-tests>)

add_library(cairn-c99-header OBJECT header_as_c99.c)
set_target_properties(cairn-c99-header PROPERTIES C_STANDARD 99)
target_compile_options(cairn-c99-header PRIVATE -pedantic-errors -Wstrict-prototypes)
target_link_libraries(cairn-c99-header PRIVATE cairn::c)
