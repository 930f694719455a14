pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET GLOBAL glib-2.0>=2.68)
add_library(ampt::glib ALIAS PkgConfig::GLIB)
