pkg_check_modules(YAML REQUIRED IMPORTED_TARGET GLOBAL yaml-0.1)
add_library(ampt::yaml ALIAS PkgConfig::YAML)
