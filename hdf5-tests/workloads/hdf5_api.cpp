// Writes 8000 bytes each to /d of "data.h5" by the C++ API, to /h by the high-level one, and to the
// file "stream". In between, an exception leaves a hooked call.
#include <H5Cpp.h>
#include <hdf5_hl.h>

#include <fstream>
#include <stdexcept>

static herr_t throw_up(hid_t, void *)
{
    throw std::runtime_error("from inside HDF5");
}

int main()
{
    static const double values[1000] = {};
    const hsize_t extent = 1000;
    H5::H5File file("data.h5", H5F_ACC_TRUNC);
    file.createDataSet("d", H5::PredType::NATIVE_DOUBLE, H5::DataSpace(1, &extent))
        .write(values, H5::PredType::NATIVE_DOUBLE);
    H5Eset_auto2(H5E_DEFAULT, throw_up, nullptr);
    try {
        H5Dopen2(file.getId(), "absent", H5P_DEFAULT);
        return 1;
    } catch (const std::runtime_error &) {
        H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    }
    H5LTmake_dataset_double(file.getId(), "h", 1, &extent, values);
    std::ofstream("stream").write(reinterpret_cast<const char *>(values), sizeof values);
}
