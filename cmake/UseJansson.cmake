pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)
add_library(ampt::jansson ALIAS PkgConfig::JANSSON)
