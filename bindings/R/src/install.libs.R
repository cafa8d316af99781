# libgpemu goes beside the glue, which finds it there through its run path, or on Windows through R.
folder <- file.path(R_PACKAGE_DIR, paste0("libs", R_ARCH))
dir.create(folder, recursive = TRUE, showWarnings = FALSE)
files <- c(paste0("gpemu", SHLIB_EXT), dir(pattern = "^symbols.rds$"), dir("lib", full.names = TRUE))
stopifnot(file.copy(files, folder, overwrite = TRUE))
