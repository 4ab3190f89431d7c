// Writes through a C++ stream, from a member of a template.
#include <fstream>
#include <vector>

namespace model
{

template <typename Value> struct Writer {
    __attribute__((noinline)) void save(std::ostream &stream,
                                        const std::vector<Value> &values) const
    {
        for (const Value &value : values)
            stream << value << '\n'; // each value
    }
};

} // namespace model

int main()
{
    std::ofstream stream("data");
    model::Writer<int>().save(stream, std::vector<int>(100000, 7)); // all values
    return 0;
}
