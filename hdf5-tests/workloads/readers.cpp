// Spends its time reading the file "data" in the way that its argument names, with few system
// calls. Prints the processor time of that.
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <string>

namespace
{
volatile double sink;

void read_once(const std::string &way)
{
    std::ifstream stream("data");
    FILE *file = std::fopen("data", "r");
    char *line = nullptr;
    size_t room = 0;
    if (way == "words") {
        for (std::string word; stream >> word;)
            continue;
    } else if (way == "pieces") {
        for (char piece[4]; stream.read(piece, sizeof piece);)
            continue;
    } else {
        while (getline(&line, &room, file) > 0)
            sink = way == "numbers" ? std::strtod(line, nullptr) : 0;
    }
    std::free(line);
    std::fclose(file);
}
} // namespace

int main(int count, char **words)
{
    while (count > 1 && std::clock() < CLOCKS_PER_SEC / 2)
        read_once(words[1]);
    std::printf("time=%f\n", static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
}
