# What `cmake --install` and `cpack` deliver: trainer, the library, the studies and the manual.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Shallow)
set(share_folder ${CMAKE_INSTALL_DATADIR}/shallow)
set(manual_folder ${CMAKE_INSTALL_DATADIR}/doc/shallow)

# The installed program finds the libraries that it was built with, also from modules or conda.
set_target_properties(trainer PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS trainer)
install(TARGETS shallow EXPORT ShallowTargets)
install(DIRECTORY include/shallow TYPE INCLUDE)
install(DIRECTORY examples run/studies slurm DESTINATION ${share_folder} USE_SOURCE_PERMISSIONS)
install(PROGRAMS run/get-data DESTINATION ${share_folder})
install(FILES README.md CHANGELOG.md DESTINATION ${manual_folder})

# The manual links to examples and studies by their paths in the checkout.
set(links ${PROJECT_BINARY_DIR}/manual-links)
file(MAKE_DIRECTORY ${links}/run)
file(CREATE_LINK ../../shallow/examples ${links}/examples SYMBOLIC)
file(CREATE_LINK ../../../shallow/studies ${links}/run/studies SYMBOLIC)
install(DIRECTORY docs ${links}/ DESTINATION ${manual_folder})

install(EXPORT ShallowTargets NAMESPACE Shallow:: DESTINATION ${package_folder})
write_basic_package_version_file(ShallowConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/ShallowConfig.cmake cmake/Dependencies.cmake
              ${PROJECT_BINARY_DIR}/ShallowConfigVersion.cmake DESTINATION ${package_folder})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Shallow project")
set(CPACK_PACKAGE_DESCRIPTION "The program trainer, a C++ library, studies and Slurm scripts.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "openmpi-bin, libopenblas0-openmp")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gnuplot-nox, fonts-dejavu-core, curl, dataset-fashion-mnist")
include(CPack)
