# The command finds its companions by its own place, so the installed tree can be moved as a whole.
install(TARGETS ampt RUNTIME DESTINATION bin)
install(DIRECTORY apps jobs DESTINATION share/ampt USE_SOURCE_PERMISSIONS
        REGEX "\\.(o|stamp|bin|gitignore)$|/(lavamd/lavamd|cfd/cfd|backprop/backprop|lulesh/lulesh)$" EXCLUDE)
install(DIRECTORY docs DESTINATION share/doc/ampt)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/ampt)
install(FILES packaging/ampt.1 DESTINATION share/man/man1)
install(FILES packaging/completion.bash DESTINATION share/bash-completion/completions RENAME ampt)

cmake_path(GET LIBCLANG_RESOURCE_DIR FILENAME clang_version)
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The ampt project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Automatic mixed-precision tuner for CUDA, C and C++ programs")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libclang-common-${clang_version}-dev, build-essential, diffutils, openmpi-bin")
include(CPack)
