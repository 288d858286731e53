# Writes the files of a folder into C++ source, for src/server/routes/portal_files.h.
# usage: cmake -D folder=FOLDER -D output=FILE -P embed.cmake
file(GLOB names RELATIVE ${folder} ${folder}/*)
set(cases "")
foreach(name IN LISTS names)
  file(READ ${folder}/${name} digits HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escapes "${digits}")
  string(APPEND cases "  if (name == \"${name}\") return \"${escapes}\"sv;\n")
endforeach()
file(WRITE ${output} "#include \"server/routes/portal_files.h\"
using namespace std::literals;
std::string_view allot::embedded_file([[maybe_unused]] std::string_view name) {
${cases}  return {};
}
")
